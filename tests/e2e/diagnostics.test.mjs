// What goes wrong in a running app is named and located.
import assert from "node:assert/strict";
import { edit, FAULTY, NOTES, notesApp, places, reactApp } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { eventually } from "../support/waiting.mjs";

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
