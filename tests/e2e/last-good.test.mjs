// A bad edit never costs the working app, its state or its data.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { edit, NOTES, notesApp, reactApp, TITLE } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { eventually } from "../support/waiting.mjs";

const write = (content) => ({ path: "src/Title.tsx", content });
const titled = (text) => TITLE.replace("{text.toUpperCase()}", text);

async function withANote(context, host, files = notesApp()) {
  const flect = await openFlect(context, host, { files });
  await flect.typeInCanvas("Note", "Kept");
  await flect.host.press("Enter");
  await flect.canvasShows(/Kept/);
  await flect.host.type("half typed");
  await flect.fieldHolds("Note", "half typed");
  return flect;
}

const FAULTS = [
  ["a syntax error", `${TITLE}const = 1;\n`, "compile", 4, /Unexpected token/],
  ["a missing import", `import "./Missing";\n${TITLE}`, "link", 1, /Cannot find \.\/Missing/],
  [
    "a missing export",
    `import { useNothing } from "./App";\nuseNothing();\n${TITLE}`,
    "link",
    1,
    /no export useNothing/,
  ],
  [
    "a missing export of React's",
    `import { useStat } from "react";\nuseStat();\n${TITLE}`,
    "exception",
    1,
    /no export useStat/,
  ],
  ["a throw at load", `${TITLE}throw new Error("at load");\n`, "exception", 4, /at load/],
  [
    "a throw in render",
    TITLE.replace("return", 'throw new Error("in render");\n  return'),
    "exception",
    2,
    /in render/,
  ],
  ["a million brackets", "(".repeat(1_000_000), "compile", 1, /nested/],
];

inBothHosts("each fault leaves the last good app standing, and the next edit repairs it", async (context, host) => {
  const flect = await withANote(context, host);
  const field = await flect.node("Note");
  let shown = /NOTES/;
  for (const [index, [fault, source, kind, line, message]] of FAULTS.entries()) {
    const repair = async () => {
      await flect.phaseIs("lastGood");
      await flect.canvasShows(shown);
      return edit("Repaired it", write(titled(`Repair ${index}`)));
    };
    // No model could write a megabyte in one reply.
    const [broken, repaired] =
      source.length < 1000
        ? await flect.callTools(`Cause ${fault}`, edit("Broke it", write(source)), repair)
        : [
            await flect.edit([write(source)]),
            (await flect.callTools("Repair it", { call: "read_file", args: { path: "src/Title.tsx" } }, repair))[1],
          ];
    assert.equal(broken.status, "broken", fault);
    const [diagnostic] = broken.diagnostics;
    assert.deepEqual(
      [diagnostic.kind, diagnostic.path, diagnostic.line],
      [kind, "src/Title.tsx", line],
      JSON.stringify(diagnostic),
    );
    assert.match(diagnostic.message, message);
    assert.deepEqual([repaired.status, repaired.diagnostics], ["live", []], fault);
    shown = new RegExp(`Repair ${index}`);
    await flect.canvasShows(shown);
    assert.equal((await flect.node("Note")).id, field.id, `The page started again after ${fault}.`);
    await flect.fieldHolds("Note", "half typed");
  }
});

inBothHosts("a restart with broken source shows the last good app", async (context, host) => {
  const flect = await withANote(context, host);
  for (const source of ["(".repeat(1_000_000), `${TITLE}throw new Error("at load");\n`]) {
    assert.equal((await flect.edit([write(source)])).status, "broken");
    await flect.reopen({ kill: true });
    await flect.phaseIs("lastGood");
    await flect.canvasShows(/NOTES[\s\S]*Kept/);
    assert.equal(readFileSync(join(flect.folder, "src/Title.tsx"), "utf8"), source);
  }
  await flect.railSays(/last working version/);
});

inBothHosts("a revision that wipes its storage and then throws costs no data", async (context, host) => {
  const flect = await withANote(context, host);
  const wipe = 'localStorage.clear(); localStorage.setItem("junk", "1"); throw new Error("wiped");';
  const main = readFileSync(join(flect.folder, "src/main.tsx"), "utf8");
  const withEffect = (body) =>
    `import { useEffect } from "react";\n${TITLE.replace("return", `useEffect(() => { ${body} }, []);\n  return`)}`;
  const attempts = [
    [write(`${TITLE}${wipe}`)],
    [write(TITLE.replace("return", `${wipe}\n  return`))],
    [write(withEffect(wipe))],
    [write(`await new Promise((resolve) => setTimeout(resolve, 300));\n${TITLE}${wipe}`)],
    [write(TITLE), { path: "src/main.tsx", content: `${main}${wipe}` }],
  ];
  for (const edits of attempts) {
    assert.equal((await flect.edit(edits)).status, "broken", edits.at(-1).content);
    await flect.canvasShows(/NOTES[\s\S]*Kept/);
    await flect.fieldHolds("Note", "half typed");
  }

  const crashesLater = `import { useEffect, useState } from "react";
export function Title() {
  const [late, setLate] = useState(false);
  useEffect(() => { localStorage.clear(); setTimeout(setLate, 200, true); }, []);
  if (late) throw new Error("late");
  return <h1>Fine so far</h1>;
}`;
  await flect.edit([write(crashesLater), { path: "src/main.tsx", content: main }]);
  await flect.phaseIs("lastGood");
  await flect.canvasShows(/NOTES[\s\S]*Kept/);

  await flect.edit([write(titled("{Object.keys(localStorage).join()}"))]);
  await flect.reopen({ kill: true });
  await flect.canvasShows(/notes[\s\S]*Kept/);
  assert.doesNotMatch(await flect.canvasText(), /junk/);
});

const LONG_APP = `import { useState } from "react";
import { Title } from "./Title";

export default function App() {
  const [open, setOpen] = useState(false);
  const [text, setText] = useState("");
  return (
    <main style={{ height: 3000 }}>
      <div style={{ position: "fixed" }}>
        <Title text="Long" />
        <button onClick={() => (history.pushState(null, "", "/items/7?tab=2"), setOpen(true))}>Open</button>
        {open && <input aria-label="Draft" value={text} onChange={(event) => setText(event.target.value)} />}
      </div>
    </main>
  );
}
`;

async function viewOf(flect) {
  const { route, viewport, nodes } = await flect.send("canvas.snapshot");
  return { route, scroll: viewport.scrollY, typed: nodes.find(({ name }) => name === "Draft")?.value };
}

async function inTheMiddleOfWork(context, host, app) {
  const flect = await openFlect(context, host, { files: reactApp(app, { "src/Title.tsx": TITLE }) });
  await flect.clickInCanvas("Open");
  await flect.typeInCanvas("Draft", "not sent yet");
  await flect.host.scroll(400, 500);
  let previous;
  const view = await eventually(async () => {
    await new Promise((resolve) => setTimeout(resolve, 200));
    const [before, now] = [previous, await viewOf(flect)];
    previous = now;
    assert(now.scroll > 0);
    assert.deepEqual(now, before, "It is still scrolling.");
    return now;
  });
  assert.deepEqual([view.route, view.typed], ["/items/7?tab=2", "not sent yet"]);
  return [flect, view];
}

inBothHosts(
  "changing a component's props and then its callers keeps route, scroll and typed text",
  async (context, host) => {
    const [flect, view] = await inTheMiddleOfWork(context, host, LONG_APP);
    assert.equal((await flect.edit([write(TITLE.replaceAll("text", "label"))])).status, "broken");
    assert.deepEqual(await viewOf(flect), view);
    assert.equal(
      (await flect.edit([{ path: "src/App.tsx", old: 'text="Long"', new: 'label="Renamed"' }])).status,
      "live",
    );
    await flect.canvasShows(/RENAMED/);
    assert.deepEqual(await viewOf(flect), view);

    // The other way round: the callers first.
    assert.equal(
      (await flect.edit([{ path: "src/App.tsx", old: 'label="Renamed"', new: 'name="Again"' }])).status,
      "broken",
    );
    assert.equal((await flect.edit([write(TITLE.replaceAll("text", "name"))])).status, "live");
    await flect.canvasShows(/AGAIN/);
    assert.deepEqual(await viewOf(flect), view);
  },
);

inBothHosts(
  "a burst of saves, some broken and some by rename, keeps route, scroll and typed text",
  async (context, host) => {
    const [flect, view] = await inTheMiddleOfWork(context, host, LONG_APP);
    for (let save = 0; save <= 40; save++) {
      const source = [titled(`Save ${save}`), "export function Title(", TITLE.replace("text.", "nothing."), ""][
        save % 4
      ];
      flect.save({ [save % 3 ? "src/Title.tsx" : "src/Title.tsx.tmp"]: source });
      if (save % 3 === 0) renameSync(join(flect.folder, "src/Title.tsx.tmp"), join(flect.folder, "src/Title.tsx"));
      await new Promise((resolve) => setTimeout(resolve, (save % 7) * 4));
    }
    await flect.canvasShows(/Save 40/);
    await flect.phaseIs("live");
    assert.deepEqual(await viewOf(flect), view);
  },
);

inBothHosts(
  "an edit that needs a new page or new hooks still keeps route, scroll and typed text",
  async (context, host) => {
    const [flect, view] = await inTheMiddleOfWork(
      context,
      host,
      LONG_APP.replace("{open &&", "{(open || location.search) &&"),
    );
    const edits = [
      { path: "src/App.tsx", old: "  const [text,", new: "  useState(0);\n  const [text," },
      { path: "src/main.tsx", old: "createRoot(document", new: "document.title = 'New';\ncreateRoot(document" },
      { path: "index.html", old: "<body>", new: "<body class='new'>" },
    ];
    for (const change of edits) {
      const { id } = await flect.node("Draft");
      assert.equal((await flect.edit([change])).status, "live");
      assert.notEqual((await flect.node("Draft")).id, id);
      await eventually(async () => assert.deepEqual(await viewOf(flect), view, change.path));
    }
  },
);

inBothHosts("Undo keeps a later edit made in an editor", async (context, host) => {
  const flect = await withANote(context, host);
  await flect.callTools(
    "Rename it",
    edit("Renamed it", { path: "src/App.tsx", old: 'text="Notes"', new: 'text="Ideas"' }),
  );
  flect.save({ "src/App.tsx": NOTES.replace('text="Notes"', 'text="Ideas"').replace(">Add<", ">Keep<") });
  await flect.canvasShows(/IDEAS[\s\S]*Keep/);
  await flect.click("Undo");
  await flect.canvasShows(/NOTES[\s\S]*Keep/);
  assert.equal(readFileSync(join(flect.folder, "src/App.tsx"), "utf8"), NOTES.replace(">Add<", ">Keep<"));
  await flect.fieldHolds("Note", "half typed");
});

inBothHosts("a plain HTML app is guarded too, and its style sheet changes in place", async (context, host) => {
  const files = {
    "index.html":
      '<!doctype html>\n<link rel="stylesheet" href="style.css">\n<h1>Plain</h1>\n<input aria-label="Note">\n<img src="dot.svg" alt="Dot">\n<script src="app.js"></script>\n',
    "style.css": "h1 { color: rgb(1, 2, 3); }\n",
    "dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>',
    "app.js": 'var heading = document.querySelector("h1");\nheading.textContent += " page";\n',
  };
  const flect = await openFlect(context, host, { files });
  await flect.typeInCanvas("Note", "typed");
  const heading = await flect.node("Plain page");
  assert.equal(heading.source, "index.html:3:1");
  assert.equal((await flect.edit([{ path: "style.css", old: "1, 2, 3", new: "4, 5, 6" }])).status, "live");
  assert.equal((await flect.send("canvas.element", { target: heading.id })).styles.color, "rgb(4, 5, 6)");

  const { status, diagnostics } = await flect.edit([
    { path: "app.js", old: "heading.textContent", new: "heading.nothing.textContent" },
  ]);
  assert.deepEqual([status, diagnostics[0].path, diagnostics[0].line], ["broken", "app.js", 2]);
  await flect.canvasShows(/Plain page/);
  await flect.fieldHolds("Note", "typed");

  assert.equal(
    (
      await flect.edit([
        { path: "app.js", old: ".nothing", new: "" },
        { path: "dot.svg", old: 'width="8"', new: 'width="40"' },
      ])
    ).status,
    "live",
  );
  await eventually(async () => assert.equal((await flect.send("canvas.element", { target: "img" })).box.width, 40));
});

inBothHosts("with no good revision, whatever renders is shown, or else why nothing does", async (context, host) => {
  const flect = await openFlect(context, host, { files: notesApp({ "src/Title.tsx": "const = 1" }), phase: "failed" });
  await flect.railSays(/cannot start[\s\S]*Unexpected token/);
  flect.save({ "index.html": "<h1>Half a page</h1><script>nothing()</script>" });
  await flect.phaseIs("broken");
  await flect.canvasShows(/Half a page/);
  flect.save(notesApp());
  await flect.phaseIs("live");
  await flect.canvasShows(/NOTES/);
});
