// Hangs, crashes and safe mode.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FAULTY, notesApp, places, TITLE } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { FLECT, start } from "../support/processes.mjs";
import { eventually, gate } from "../support/waiting.mjs";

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
