// The agent's eyes and hands, and the person's pointer.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { edit, notesApp, reactApp } from "../support/apps.mjs";
import { HOSTS, inBothHosts, openFlect, shareOf } from "../support/flect.mjs";
import { eventually } from "../support/waiting.mjs";

const KEY = ["sk-ant-", "api03-0123456789abcdefghijklmn"].join("");
const inspect = (args = {}) => ({ call: "inspect_canvas", args });
const use = (args) => ({ call: "use_app", args: { data: "copy", ...args } });
const named = ({ nodes }, name) => nodes.find((node) => node.name === name);

const BUTTON = `export function Button(props) {
  return <button style={{ padding: 12, color: "rgb(200, 0, 0)" }} {...props} />;
}
`;

const FORM = `import { Star } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";

const shadow = (host) => { if (host && !host.shadowRoot) host.attachShadow({ mode: "open" }).innerHTML = "<button>In the shadow</button>"; };

export default function App() {
  const [said, say] = useState("Nothing yet");
  const [password, setPassword] = useState("");
  return (
    <main>
      <h1>Account &amp; settings</h1>
      <Button onClick={() => say("Saved " + confirm("Really?"))}>Save</Button>
      <Star role="img" aria-hidden={false} aria-label="Favourite" />
      <label><input type="checkbox" onChange={(event) => say("Ticked " + event.target.checked)} /> Notify</label>
      <select aria-label="Size" onChange={(event) => say("Chose " + event.target.value)}><option value="s">Small</option><option value="l">Large</option></select>
      <input type="password" aria-label="Password" value={password} onChange={(event) => setPassword(event.target.value)} />
      <input aria-label="Search" onKeyDown={(event) => event.ctrlKey && say("Pressed " + event.key)} />
      <button disabled>Locked</button>
      <p role="status">{said}</p>
      <p>Typed {password}</p>
      <p style={{ background: "rgb(255, 0, 255)", fontSize: 30 }}>Key ${KEY}</p>
      <div style={{ height: 60, background: "rgb(0, 200, 100)" }} />
      <p hidden>Hidden</p>
      <div ref={shadow} />
    </main>
  );
}
`;
const formApp = () => reactApp(FORM, { "src/Button.tsx": BUTTON });

inBothHosts("a snapshot has roles, names, states and sources, and no secret", async (context, host) => {
  const flect = await openFlect(context, host, { files: formApp() });
  await flect.clickInCanvas("Notify");
  await flect.typeInCanvas("Password", "correct  horse ");
  await flect.canvasShows(/Typed \[redacted\]$/m);
  const [page, element] = await flect.callTools(
    "What is there?",
    inspect(),
    (page) => inspect({ element: named(page, "Save").id }),
    inspect({ screenshot: true }),
  );

  const describe = ({ role, name, value, states, source, usedAt }) =>
    [role, name, value, states, source, usedAt].filter(Boolean).join(" | ");
  assert.deepEqual(page.nodes.map(describe), [
    "main | src/App.tsx:11:5 | src/main.tsx:4:53",
    "heading | Account & settings | src/App.tsx:12:7",
    "button | Save | src/Button.tsx:2:10 | src/App.tsx:13:7",
    "img | Favourite | src/App.tsx:14:7",
    "text | Notify | src/App.tsx:15:7",
    "checkbox | Notify | checked | src/App.tsx:15:14",
    "combobox | Size | Small | src/App.tsx:16:7",
    "textbox | Password | password filled | src/App.tsx:17:7",
    "textbox | Search | src/App.tsx:18:7",
    "button | Locked | disabled | src/App.tsx:19:7",
    "status | Ticked true | src/App.tsx:20:7",
    "text | Typed [redacted] | src/App.tsx:21:7",
    "text | Key [redacted] | src/App.tsx:22:7",
    "button | In the shadow | src/App.tsx:25:7",
  ]);
  assert.deepEqual([page.revision, page.focus, page.omitted], [1, named(page, "Password").id, 0]);
  assert.deepEqual(named(await flect.send("canvas.snapshot"), "Save"), named(page, "Save"), "Ids are stable.");
  assert.deepEqual(
    [element.styles.color, element.styles.padding, element.owners[0]],
    ["rgb(200, 0, 0)", "12px", "src/App.tsx:13:7"],
  );
  assert(element.box.height > 24 && element.viewport.width > 600);

  const [image] = flect.model.requests.at(-1).messages.flatMap(({ images }) => images ?? []);
  const png = Buffer.from(image.base64 ?? image.data, "base64");
  assert.equal(PNG.sync.read(png).width, page.viewport.width);
  assert(shareOf(png, [0, 200, 100]) > 0.05, "The screenshot shows the page.");
  assert.equal(shareOf(png, [255, 0, 255]), 0, "The secret is blacked out.");
  await eventually(async () => assert((await flect.shareOf([255, 0, 255])) > 0.005, "The person still sees it."));
  assert.doesNotMatch(JSON.stringify(flect.model.requests.map(({ raw }) => raw)), /correct horse|0123456789abcdef/);

  await flect.host.press("Control+a");
  await flect.clickInCanvas("Account & settings");
  await flect.host.press("Control+a");
  await eventually(async () =>
    assert.match((await flect.send("canvas.snapshot")).selection, /Account & settings.*Key \[redacted\]/),
  );
});

inBothHosts(
  "a page of 10,000 rows is at most 16 KB, with what is in view first and a way to the rest",
  async (context, host) => {
    // All at once, a slow computer would take long enough over them to count as a hang.
    const app = `import { memo, useEffect, useState } from "react";
const tags = ["p", "h2", "button"];
const Thousand = memo(({ from }) => Array.from({ length: 1000 }, (_, at) => <li key={at}>Row {from + at} <button>Open {from + at}</button></li>));
export default function App() {
  const [length, setLength] = useState(1);
  useEffect(() => { if (length < 10) requestAnimationFrame(() => setTimeout(setLength, 50, length + 1)); }, [length]);
  const rows = Array.from({ length }, (_, at) => <Thousand key={at} from={at * 1000} />);
  const unlike = Array.from({ length: 900 }, (_, index) => { const Tag = tags[index % 3]; return <Tag key={index}>{"Long text ".repeat(20)}{index}</Tag>; });
  return <main><ul>{rows}</ul>{unlike}</main>;
}`;
    const flect = await openFlect(context, host, { files: reactApp(app) });
    await eventually(() => flect.send("canvas.element", { target: "li:nth-child(10000)" }));
    const snapshot = async (input) => {
      const page = await flect.send("canvas.snapshot", input);
      assert(Buffer.byteLength(JSON.stringify(page)) <= 16_000);
      return page;
    };
    const top = await snapshot();
    const fold = top.nodes.find(({ role }) => role === "folded");
    const listed = top.nodes.filter(({ role }) => role === "listitem").length;
    assert(listed > 20, "All the rows in view are listed.");
    assert.equal(fold.name, `${10_000 - listed} more listitem`);
    assert.equal(top.omitted + top.nodes.filter(({ name }) => name?.startsWith("Long")).length, 900);
    assert(named(await snapshot({ node: fold.id }), `Open ${listed}`));

    const middle = await flect.send("canvas.element", { target: "li:nth-child(5001) button" });
    const { page } = await flect.send("action.invoke", { id: middle.node.id });
    assert(page.nodes.some(({ name, states }) => /^Open 49\d\d/.test(name) && !states));
    assert.equal(named(page, "Open 0"), undefined);
  },
);

inBothHosts(
  "the agent clicks, types, chooses and presses keys, on a copy unless it acts for the person",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: formApp() });
    const status = ({ page }) => page.nodes.find(({ role }) => role === "status").name;
    const [listed, saved, ticked, chosen, pressed, locked, foreign] = await flect.callTools(
      "Try it",
      use({}),
      ({ actions }) => use({ id: actions.find(({ name }) => name === "Save").id }),
      use({ id: "Notify" }),
      use({ id: "Size", value: "Large" }),
      use({ id: "Search", value: "tea", key: "Control+k" }),
      use({ id: "Locked" }),
      async () => use({ id: (await flect.node("Save")).id }),
    );
    assert.deepEqual(
      listed.actions.map(({ name }) => name),
      ["Save", "Notify", "Size", "Password", "Search", "Locked", "In the shadow"],
    );
    assert.deepEqual([saved, ticked, chosen, pressed].map(status), [
      "Saved true",
      "Ticked true",
      "Chose l",
      "Pressed k",
    ]);
    assert.deepEqual([saved.dialogs, named(pressed.page, "Search").value], [["confirm: Really?"], "tea"]);
    assert.deepEqual([locked.error.code, foreign.error.code], ["rejected", "conflict"]);
    await flect.canvasShows(/Nothing yet/);

    await flect.edit(
      Object.entries(notesApp())
        .slice(2)
        .map(([path, content]) => ({ path, content })),
    );
    const add = (text, data) => use({ id: "Note", value: text, key: "Enter", data });
    const [tried] = await flect.callTools("Test adding", add("On the copy", "copy"));
    assert(named(tried.page, "On the copy"));
    await flect.callTools("Add milk", add("Milk", "real"));
    await flect.send("canvas.reload");
    await flect.canvasShows(/Milk/);
    assert.doesNotMatch(await flect.canvasText(), /On the copy/);

    const [used] = (await flect.send("history.list")).entries;
    assert.equal(used.title, "Used the app for you");
    await flect.send("history.undo", { entry: used.id });
    await eventually(async () => assert.doesNotMatch(await flect.canvasText(), /Milk/));
  },
);

inBothHosts(
  "a pointed-at element reaches the agent with its source, and one call changes it",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: formApp() });
    const save = await flect.pointIn("Save");
    await flect.click("Point at an element");
    await eventually(async () => {
      await flect.host.move(save[0] + Math.random(), save[1]);
      assert((await flect.shareOf([0x0b, 0x6e, 0x8a])) > 0.001, "The element is highlighted.");
    });
    await flect.host.click(...save);
    await flect.railSays(/Button “Save”/);
    assert.match(await flect.canvasText(), /Nothing yet/, "The app did not get the click.");

    flect.model.script(edit("Reworded it", { path: "src/App.tsx", old: ">Save<", new: ">Keep<" }), { say: "Done." });
    await eventually(async () =>
      assert(await flect.host.run(() => document.hasFocus() && document.activeElement.localName === "textarea")),
    );
    await flect.host.type("Call this Keep");
    await flect.host.press("Enter");
    await flect.turnEnds("Call this Keep");
    const told = flect.model.requests[0].messages.map(({ text }) => text).join("\n");
    const element = JSON.parse(told.match(/<pointed-at>\n(.*)/)[1]);
    assert.deepEqual(
      [element.node.role, element.node.source, element.owners[0], element.styles.color, element.viewport.width > 600],
      ["button", "src/Button.tsx:2:10", "src/App.tsx:13:7", "rgb(200, 0, 0)", true],
    );
    assert.match(told, /<file path="src\/App\.tsx">/);
    assert.equal((await flect.send("canvas.snapshot")).picked, (await flect.node("Keep")).id);
  },
);

inBothHosts("by keyboard and with no model, static text is edited in place and stays text", async (context, host) => {
  const flect = await openFlect(context, host, { files: formApp(), model: null });
  const overlayIsUp = () => eventually(() => flect.send("canvas.element", { target: "flect-overlay" }));
  await flect.click("Point at an element");
  await overlayIsUp();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await flect.host.press(key);
  await flect.railSays(/Heading “Account & settings”/);
  await flect.click("Edit text");
  await overlayIsUp();
  await flect.host.type("Mine {1} <b>");
  await flect.host.press("Enter");
  await flect.canvasShows(/^Mine \{1\} <b>$/m);
  assert.equal(
    readFileSync(join(flect.folder, "src/App.tsx"), "utf8"),
    FORM.replace("Account &amp; settings", "Mine &#123;1&#125; &lt;b&gt;"),
  );
  await flect.click("Undo");
  await flect.canvasShows(/Account & settings/);

  const isStatic = async (name) =>
    (await flect.send("canvas.element", { target: (await flect.node(name)).id })).textIsStatic;
  assert.deepEqual([await isStatic("Save"), await isStatic("Nothing yet")], [true, false]);
  await flect.click("Point at an element");
  await overlayIsUp();
  await flect.host.press("Escape");
  await eventually(() =>
    assert.rejects(flect.send("canvas.element", { target: "flect-overlay" }), { code: "notFound" }),
  );
});

inBothHosts(
  "the canvas takes phone, tablet and full widths, and a pasted or dropped image reaches the model",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: notesApp() });
    await flect.typeInCanvas("Note", "still here");
    const width = async () => (await flect.send("canvas.snapshot")).viewport.width;
    for (const [name, pixels] of [
      ["Phone", 390],
      ["Tablet", 820],
      ["Full", await width()],
    ]) {
      await flect.click("Width*");
      await flect.click(`${name}*`);
      await eventually(async () => assert.equal(await width(), pixels));
    }
    await flect.fieldHolds("Note", "still here");

    const png = [...PNG.sync.write(new PNG({ width: 2000, height: 100 }))];
    for (const [count, how] of ["paste", "drop"].entries()) {
      await flect.host.run(
        (bytes, how) => {
          const data = new DataTransfer();
          data.items.add(new File([new Uint8Array(bytes)], "sketch.png", { type: "image/png" }));
          const event = Object.assign(new Event(how, { bubbles: true, cancelable: true }), {
            clipboardData: data,
            dataTransfer: data,
          });
          document.querySelector("textarea").dispatchEvent(event);
        },
        png,
        how,
      );
      await eventually(async () =>
        assert.equal(
          await flect.host.run(() => document.querySelectorAll("[aria-label=Images] img").length),
          count + 1,
        ),
      );
    }
    flect.model.script({ say: "I see them." });
    await flect.say("Like these");
    const images = flect.model.requests[0].messages.flatMap(({ images }) => images ?? []);
    assert.deepEqual(
      images.map((image) => PNG.sync.read(Buffer.from(image.base64 ?? image.data, "base64")).width),
      [1568, 1568],
    );
  },
);

if (HOSTS.includes("window")) {
  test("the tools answer while the window is minimised", async (context) => {
    const flect = await openFlect(context, "window", { files: notesApp() });
    const { xdotool } = flect.host.display;
    await xdotool("getactivewindow", "windowminimize", "--sync");
    await eventually(async () => assert.equal(await flect.host.run(() => document.visibilityState), "hidden"));
    const [edited, page, tried, health, picture] = await flect.callTools(
      "Work while I am away",
      edit("Renamed it", { path: "src/App.tsx", old: 'text="Notes"', new: 'text="Away"' }),
      inspect(),
      use({ id: "Note", value: "Tried", key: "Enter" }),
      { call: "run_check", args: { check: "health" } },
      inspect({ screenshot: true }),
    );
    assert.deepEqual(
      [edited.status, !!named(page, "AWAY"), !!named(tried.page, "Tried"), health.diagnostics, picture.revision],
      ["live", true, true, [], 2],
    );
    assert.equal((await flect.send("canvas.screenshot")).image.mediaType, "image/png");
  });
}

const AWKWARD = `import { useEffect, useState } from "react";
export default function App() {
  const [said, say] = useState("Nothing");
  const [asking, ask] = useState(false);
  useEffect(() => {
    let since;
    onkeydown = () => { since = performance.now(); };
    onkeyup = ({ key }) => key === "ArrowRight" && say("Held " + (performance.now() - since > 16));
  }, []);
  return (
    <main>
      <p role="status">{said}</p>
      <p>You have <b>3</b> of <b>9</b> left</p>
      <details><summary>More</summary>Unopened</details>
      <div style={{ height: 40, overflow: "auto" }}><h2 style={{ marginTop: 90 }}>Clipped</h2></div>
      <input aria-label="Title" onBlur={({ target }) => say("Saved " + target.value)} onKeyDown={({ key, target }) => key === "Enter" && target.blur()} />
      <form><input type="date" required aria-label="Due" /><button>day1</button></form>
      <button onClick={() => ask(true)}>Ask</button>
      {asking && <div role="dialog" aria-modal>Sure?</div>}
      <div style={{ position: "relative" }}><i style={{ position: "absolute", inset: 0, background: "black" }} /><b style={{ position: "relative", color: "white" }}>Pill</b></div>
      <p style={{ opacity: 0.2 }}>Ghost</p>
    </main>
  );
}
`;

inBothHosts("what the agent sees and does is what a person would", async (context, host) => {
  const flect = await openFlect(context, host, { files: reactApp(AWKWARD) });
  const [page, blurred, held, misdated, unsent, , covered] = await flect.callTools(
    "Try it",
    inspect(),
    use({ id: "Title", value: "New", key: "Enter" }),
    use({ key: "ArrowRight" }),
    use({ id: "Due", value: "1/5/2027" }),
    use({ id: "day1" }),
    use({ id: "Ask" }),
    use({ id: "Title", value: "Behind" }),
  );
  assert(named(page, "You have 3 of 9 left") && !named(page, "3") && !named(page, "Unopened"));
  assert.deepEqual([named(page, "Clipped").states, named(page, "Due").states], ["offscreen", "required type=date"]);
  assert(named(blurred.page, "Saved New") && named(held.page, "Held true"));
  assert.deepEqual([misdated.help, covered.error.code], ["Write it like 2030-12-31.", "rejected"]);
  assert.match(unsent.dialogs[0], /^The form was not sent\. Due: /);
  const { diagnostics } = await flect.send("check.run", { check: "health" });
  assert.deepEqual(
    diagnostics.map(({ line }) => line),
    [21],
  );
});

inBothHosts("a screenshot shows a scrolled page and a scrolled list where they are", async (context, host) => {
  const block = (color, style) => `<div style="height: 300px; background: rgb(${color}); ${style}"></div>`;
  const page = `<!doctype html><body style="margin: 0">${block("255, 0, 0", "height: 2000px")}
<div id="list" style="height: 300px; overflow: auto">${block("0, 0, 255")}${block("0, 200, 100")}</div><p style="height: 2000px">End</p>
${block("250, 200, 0", "position: fixed; bottom: 0; width: 300px")}<script>list.scrollTop = 300; scrollTo(0, 2000);</script>`;
  const flect = await openFlect(context, host, { files: { "index.html": page } });
  const png = Buffer.from((await flect.send("canvas.screenshot")).image.base64, "base64");
  const colors = [
    [255, 0, 0],
    [0, 0, 255],
    [0, 200, 100],
    [250, 200, 0],
  ];
  assert.deepEqual(
    colors.map((color) => shareOf(png, color) > 0.05),
    [false, false, true, true],
  );
});

inBothHosts("a page's first questions, asked together, agree on its ids", async (context, host) => {
  const flect = await openFlect(context, host, { files: notesApp() });
  const snapshots = await flect.host.run(() =>
    Promise.all([1, 2, 3, 4].map(() => window.sendCommand({ type: "canvas.snapshot" }))).then(JSON.stringify),
  );
  const { nodes } = await flect.send("canvas.snapshot");
  for (const { ok } of JSON.parse(snapshots)) assert.deepEqual(ok.nodes, nodes);
});

test("a control's name is the one that a screen reader gives it", async (context) => {
  const page = `<button>Pay $<!---->5</button> <button title="Close"></button> <button aria-label="Menu">≡</button>
    <label for="next">Next page</label> <button id="next">→</button> <label>Help <button>?</button></label>`;
  const flect = await openFlect(context, "chromium", { files: { "index.html": `<meta charset="utf-8">${page}` } });
  const { actions } = await flect.send("action.list");
  assert.deepEqual(
    actions.map(({ name }) => name),
    ["Pay $5", "Close", "Menu", "Next page", "Help"],
  );
});
