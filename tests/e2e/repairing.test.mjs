// Diagnostics, checks, limits, trust domains and safe mode.
import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { edit, NOTES, notesApp, reactApp, TITLE } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { FLECT, start } from "../support/processes.mjs";
import { startRegistry } from "../support/registry.mjs";
import { eventually, gate } from "../support/waiting.mjs";

const call = (name, args = {}) => ({ call: name, args });
const check = (name) => call("run_check", { check: name });
const places = ({ diagnostics }) =>
  diagnostics.map(({ kind, severity, path, line }) => `${severity} ${kind} ${path}:${line}`);

const FAULTY = `function explode() {
  throw new Error("Bad token ${["ghp", "0123456789abcdefghijklmnopqrstuvwxyz"].join("_")}");
}
import { useState } from "react";
export default function App() {
  const [crashed, crash] = useState(false);
  if (crashed) null.length;
  return (
    <main>
      <input aria-label="Note" />
      <button onClick={() => { explode(); }}>Throw</button>
      <button onClick={() => Promise.reject(new Error("Refused"))}>Reject</button>
      <button onClick={() => console.warn("Careful with %s", "that")}>Warn</button>
      <button onClick={() => fetch("/nothing.json")}>Fetch</button>
      <button onClick={() => crash(true)}>Crash</button>
      <button onClick={() => { while (true); }}>Loop</button>
      <button onClick={() => setTimeout(() => { while (true); }, 1500)}>Loop later</button>
    </main>
  );
}
`;

inBothHosts(
  "errors that the person hits are located, listed once, and fixed with one button",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: reactApp(FAULTY) });
    await flect.typeInCanvas("Note", "still here");
    for (const name of ["Throw", "Throw", "Reject", "Warn", "Fetch"]) await flect.clickInCanvas(name);
    const expected = [
      "error exception src/App.tsx:2",
      "error rejection src/App.tsx:12",
      "warning console src/App.tsx:13",
      "warning resource null:null",
    ];
    await eventually(async () => assert.deepEqual(places(await flect.send("diagnostics.read")), expected));
    const { diagnostics, status } = await flect.send("diagnostics.read");
    assert.match(diagnostics[0].message, /^Error: Bad token \[redacted\]\n {2}from src\/App\.tsx:11:\d+$/);
    assert.deepEqual([status, diagnostics[2].message], ["live", "Careful with that"]);

    await flect.clickInCanvas("Crash");
    await eventually(async () =>
      assert.equal(places(await flect.send("diagnostics.read")).at(-1), "error exception src/App.tsx:7"),
    );
    await flect.fieldHolds("Note", "still here");

    flect.model.script(
      edit("Fixed an error", { path: "src/App.tsx", old: "null.length;", new: "return <p>Sorry</p>;" }),
      { say: "Fixed." },
    );
    await flect.click("Fix");
    await flect.railSays(/Fixed an error[\s\S]*Fixed\./);
    assert.match(
      flect.model.requests[0].messages.map(({ text }) => text).join(),
      /"line":7,.*"source":"if \(crashed\) null\.length;"/,
    );
    assert.deepEqual((await flect.state()).canvas.diagnostics, []);
    assert.doesNotMatch(
      await flect.host.run(() => document.body.innerText),
      /edit_files|shaper|guardian|revision|[0-9a-f]{12}/i,
    );
  },
);

inBothHosts(
  "an invented icon, an app that shows nothing and a loop at load are each named, and not shown",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: notesApp() });
    const attempts = [
      ['import { Calendr } from "lucide-react";\nexport default () => <Calendr />;', "link", /Did you mean Calendar\b/],
      ["export default function App() { return null; }", "blank", /shows nothing/],
      [`${NOTES}\nwhile (true);`, "hang", /stopped responding/],
    ];
    for (const [content, kind, message] of attempts) {
      const { status, diagnostics } = await flect.edit([{ path: "src/App.tsx", content }]);
      assert.deepEqual([status, diagnostics[0].kind], ["broken", kind]);
      assert.match(diagnostics[0].message, message);
      await flect.canvasShows(/NOTES/);
    }
  },
);

inBothHosts(
  "a loop from a click is stopped while the rail answers, and repeated ones start safe mode",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: notesApp() });
    await flect.typeInCanvas("Note", "Kept");
    await flect.host.press("Enter");
    await flect.canvasShows(/Kept/);
    await flect.edit([{ path: "src/App.tsx", content: FAULTY }]);
    const loop = async (name) => {
      const { id } = await flect.node(name);
      const point = await flect.pointIn(name);
      // Chromium's driver waits for the page to take the click.
      flect.host.click(...point).catch(() => {});
      return id;
    };
    const first = await loop("Loop");
    await flect.host.run(() => new Promise((resolve) => setTimeout(resolve, 1000)));
    assert.deepEqual((await flect.state()).canvas.diagnostics, [], "The rail answers while the canvas still loops.");
    await flect.railSays(/stopped responding/);
    assert.deepEqual(places(await flect.send("diagnostics.read")), ["error hang src/App.tsx:16"]);
    assert.notEqual((await flect.node("Loop")).id, first);

    const second = await loop("Loop later");
    await eventually(async () => assert.notEqual((await flect.node("Loop later")).id, second));
    await loop("Loop");
    assert.match((await flect.phaseIs("safe")).safe, /several times/);
    await assert.rejects(flect.send("canvas.snapshot"), { code: "unavailable" });

    flect.model.script({ say: "A button never finishes its work." });
    await flect.ask("What happened?");
    const [{ tools, messages }] = flect.model.requests;
    assert.deepEqual(
      [tools, /stopped responding/.test(JSON.stringify(messages)), /while \(true\)/.test(JSON.stringify(messages))],
      [[], true, false],
    );

    await flect.click("Restore the last working version");
    await flect.canvasShows(/NOTES[\s\S]*Kept/);
    await flect.send("history.undo");
    await flect.canvasShows(/Loop later/);
  },
);

test("dying again and again at start brings safe mode, which needs no model and loses nothing", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp(), model: null });
  await flect.typeInCanvas("Note", "Kept");
  await flect.host.press("Enter");
  await flect.canvasShows(/Kept/);
  await flect.host.quit();
  // Each start is killed while it still builds, which this file makes take a while.
  flect.save({ "src/Title.tsx": `${TITLE}${"[1].map((one) => one + 1);\n".repeat(100_000)}` });
  for (let crash = 0; crash < 3; crash++) {
    const doomed = start(FLECT, ["serve"], { env: flect.environment });
    await doomed.firstLine;
    await doomed.stop("SIGKILL");
  }
  flect.save({ "src/Title.tsx": TITLE });
  await flect.open();
  await flect.railSays(/stopped in safe mode[\s\S]*quit unexpectedly/);
  assert.equal(await flect.host.run(() => document.querySelectorAll("iframe").length), 0);
  await flect.click("Leave safe mode");
  await flect.canvasShows(/NOTES[\s\S]*Kept/);
  await flect.phaseIs("live");
  await flect.reopen();
  await flect.phaseIs("live");
});

const TESTS = `import { afterEach, describe, expect, it, vi } from "vitest";
import { total } from "./total";

describe("total", () => {
  afterEach(() => vi.useRealTimers());
  it.each([[[1, 2], 3], [[], 0]])("adds %j", (numbers, sum) => expect(total(numbers)).toBe(sum));
  it("has mocks, clocks and a copy of the data", async () => {
    const spy = vi.fn();
    vi.useFakeTimers();
    setTimeout(spy, 5000, { at: 1 });
    vi.advanceTimersByTime(5000);
    expect(spy).toHaveBeenCalledWith(expect.objectContaining({ at: 1 }));
    await expect(Promise.resolve(localStorage.notes)).resolves.toContain("Kept");
    localStorage.clear();
  });
  it("is wrong", () => {
    expect(total([2])).toEqual(3);
  });
  it.skip("is for later", () => {});
});
`;

inBothHosts("each check is acquired on first use, and an ordinary repair uses none", async (context, host) => {
  const registry = await startRegistry();
  context.after(() => registry.close());
  const files = notesApp({
    "src/total.ts": "export const total = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);\n",
    "src/total.test.ts": TESTS,
  });
  const flect = await openFlect(context, host, { files, environment: registry.env });
  await flect.typeInCanvas("Note", "Kept");
  await flect.host.press("Enter");

  const descendants = async () => {
    const listing = start("pgrep", ["-l", "-P", String(flect.host.process.pid)]);
    await listing.finished;
    return listing.output;
  };
  const before = await descendants();
  await flect.host.run(() =>
    new MutationObserver(() => {
      window.frameCount = Math.max(window.frameCount ?? 0, frames.length);
    }).observe(document, { subtree: true, childList: true }),
  );
  await flect.callTools(
    "Repair",
    edit("Broke it", { path: "src/Title.tsx", old: "<h1>", new: "<h1" }),
    call("read_diagnostics"),
    edit("Repaired it", { path: "src/Title.tsx", old: "<h1{", new: "<h1>{" }),
    async () => {
      assert.equal(await descendants(), before, "No process was started.");
      return check("build");
    },
  );
  assert.deepEqual([registry.requests, existsSync(join(flect.environment.FLECT_HOME, "packages"))], [[], false]);
  assert.equal(await flect.host.run(() => window.frameCount), host === "window" ? 0 : 1);

  const unhealthy = `export function Title({ text }: { text: number }) {
  return <>
    <h1 style={{ width: 3000 }}>{text}</h1>
    <button />
    <p style={{ color: "oklch(0.9 0 0)" }}>Faint</p>
  </>;
}`;
  const [, types, health, tests, , build] = await flect.callTools(
    "Check it",
    edit("Changed the title", { path: "src/Title.tsx", content: unhealthy }),
    check("types"),
    check("health"),
    check("test"),
    edit("Broke it", { path: "src/Title.tsx", old: "</>", new: "" }),
    check("build"),
  );
  assert.deepEqual(
    places(types).filter((place) => !place.includes(":7")),
    ["error type src/App.tsx:15"],
  );
  assert(registry.requests.length > 0);
  assert.deepEqual(places(health), [
    "error health src/Title.tsx:3",
    "error health src/Title.tsx:4",
    "warning health src/Title.tsx:5",
  ]);
  assert.deepEqual(
    [tests.summary, places(tests)],
    ["3 passed, 1 failed, 1 skipped.", ["error test src/total.test.ts:17"]],
  );
  assert.match(tests.diagnostics[0].message, /total > is wrong: AssertionError: expected 2 to deeply equal 3/);
  assert.match(places(build)[0], /^error compile src\/Title\.tsx:/);
  await flect.send("canvas.reload");
  await flect.canvasShows(/Kept/);
});

inBothHosts(
  "whatever is refused, times out or is stopped gives a typed error and leaves the canvas as it was",
  async (context, host) => {
    const files = notesApp({
      ".env": "TOKEN=never-read",
      "big.txt": "a line of text\n".repeat(50_000),
      "src/loop.test.ts": 'it("loops", () => { while (true); });',
    });
    const flect = await openFlect(context, host, { files });
    writeFileSync(join(flect.scratch, "outside.txt"), "never-read");
    symlinkSync(flect.scratch, join(flect.folder, "link"));
    await flect.typeInCanvas("Note", "untouched");
    const before = await flect.send("canvas.snapshot");

    const refusals = [
      ["../outside.txt", "invalid", "invalid"],
      [join(flect.scratch, "outside.txt"), "invalid", "invalid"],
      [".git/config", "invalid", "invalid"],
      ["link/outside.txt", "notFound", "rejected"],
      [".env", "rejected", "unauthorized"],
      [".github/workflows/run.yml", "notFound", "unauthorized"],
    ];
    for (const [path, ...codes] of refusals) {
      const results = await flect.callTools(
        `Reach ${path}`,
        call("read_file", { path }),
        edit("Wrote", { path, content: "x" }),
      );
      assert.deepEqual(
        results.map(({ error }) => error.code),
        codes,
        path,
      );
      assert(results.every(({ help }) => help));
    }
    const [big, matches, huge, looping] = await flect.callTools(
      "Go too far",
      call("read_file", { path: "big.txt" }),
      call("search_files", { pattern: "line|never-read" }),
      edit("Too many", ...Array.from({ length: 201 }, (_, index) => ({ path: `src/${index}.ts`, content: "1" }))),
      check("test"),
    );
    assert.deepEqual([big.revision, big.next, matches.matches.length, matches.omitted], [1, 3277, 100, 49_900]);
    assert.deepEqual([huge.error.code, looping.error.code], ["invalid", "timedOut"]);
    await assert.rejects(
      flect.send("file.edit", { revision: 0, summary: "", edits: [{ path: "a.ts", content: "" }] }),
      { code: "conflict" },
    );
    await assert.rejects(flect.send("action.invoke", { id: "Add", revision: 0 }), { code: "conflict" });

    flect.model.script(check("test"));
    await flect.send("conversation.send", { text: "Stop this" });
    await eventually(async () =>
      assert.equal((await flect.send("conversation.read")).messages.at(-1).body.status, "running"),
    );
    await flect.click("Stop");
    assert.deepEqual(
      (await flect.turnEnds("Stop this")).map((body) => body.status ?? body.problem.code),
      ["failed", "cancelled"],
    );

    assert.deepEqual((await flect.send("canvas.snapshot")).nodes, before.nodes);
    assert.deepEqual(
      [(await flect.state()).revision, readFileSync(join(flect.scratch, "outside.txt"), "utf8")],
      [1, "never-read"],
    );
    assert.doesNotMatch(
      JSON.stringify(
        flect.model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role !== "assistant")),
      ),
      /never-read/,
    );
  },
);

inBothHosts("fifty edit cycles all go live in the same page", async (context, host) => {
  const flect = await openFlect(context, host, { files: notesApp() });
  await flect.typeInCanvas("Note", "through it all");
  const field = await flect.node("Note");
  const cycles = Array.from({ length: 50 }, (_, cycle) =>
    edit(`Cycle ${cycle}`, { path: "src/Title.tsx", content: TITLE.replace("</h1>", ` ${cycle}</h1>`) }),
  );
  const results = await flect.callTools("Go round", ...cycles);
  assert.deepEqual(
    results.map(({ status, revision }) => [status, revision]),
    cycles.map((_, cycle) => ["live", cycle + 2]),
  );
  await flect.canvasShows(/NOTES 49/);
  assert.deepEqual(await flect.node("Note"), field);
  await flect.click("Undo");
  await flect.canvasShows(/^NOTES$/m);
});

test("a request that needs both domains hands over, and no tool result crosses", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  const { requests } = flect.model;
  const rename = edit("Renamed it", { path: "src/App.tsx", old: 'text="Notes"', new: 'text="Ideas"' });
  const add = call("use_app", { id: "Note", value: "PRIVATE-RECORD", key: "Enter", data: "real" });
  const toolsOf = ({ tools }) => tools.map((tool) => tool.name ?? tool);
  const holds = (request, text) => JSON.stringify(request.messages).includes(text);

  flect.model.script(call("inspect_canvas"), add, call("change_app"), rename, { say: "Both done." });
  const shown = await flect.ask("Add my record and rename the app");
  assert.deepEqual(
    shown.map(({ label, text }) => label ?? text),
    ["Looked at the app", "Filled in “Note”", "Renamed it", "Both done."],
  );
  await flect.canvasShows(/IDEAS[\s\S]*PRIVATE-RECORD/);
  const [, , asApp, asShaper] = requests;
  assert.deepEqual(toolsOf(asApp), ["change_app", "inspect_canvas", "use_app", "read_diagnostics"]);
  assert.deepEqual(
    [holds(asApp, "PRIVATE-RECORD"), holds(asApp, "useState"), holds(asApp, "Add my record")],
    [true, false, true],
  );
  assert.deepEqual(
    [holds(asShaper, "PRIVATE-RECORD"), holds(asShaper, "useState"), holds(asShaper, "Add my record")],
    [false, true, true],
  );

  // Calls for the real data that ride along with one for the source are refused.
  flect.model.script(
    { calls: [call("list_files"), { ...add, args: { ...add.args, value: "Smuggled" } }] },
    { say: "Refused." },
  );
  await flect.ask("Try both at once");
  assert.match(requests.at(-1).messages.at(-1).text, /"code":"unauthorized"/);
  assert.doesNotMatch(await flect.canvasText(), /Smuggled/);

  const read = call("read_file", { path: "src/Title.tsx" });
  flect.model.script(read, call("use_app", { id: "Add", data: "real" }), { hold: gate(), say: "In the app now" });
  await flect.send("conversation.send", { text: "Read, then use" });
  await flect.railSays(/In the app now/);
  assert.deepEqual([holds(requests.at(-1), "toUpperCase"), holds(requests.at(-1), "Read, then use")], [false, true]);
});

test("an answer to a question goes to the domain that asked it, and never to a preview", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  const add = (value) => call("use_app", { id: "Note", value, key: "Enter", data: "real" });
  flect.model.script(add("Milk"), { say: "Which kind of bread?" });
  await flect.ask("Add milk and bread");
  const [first] = (await flect.send("history.list")).entries.toReversed();
  await flect.callTools("Rye", async () => {
    assert.match(JSON.stringify(flect.model.requests.at(-1).messages), /Which kind of bread/);
    await flect.send("history.preview", { entry: first.id });
    return add("Rye bread");
  });
  await flect.reopen();
  await flect.canvasShows(/Milk[\s\S]*Rye bread/);
});

test("safe mode stops a running turn", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  flect.model.script({ hold: gate(), say: "Working on it" });
  await flect.send("conversation.send", { text: "Change it" });
  await flect.railSays(/Working on it/);
  await flect.click("Apps*");
  await flect.click("Safe mode");
  await flect.phaseIs("safe");
  assert.equal((await flect.turnEnds("Change it")).at(-1).problem.code, "cancelled");
});
