// Several apps, their history, and their data.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { edit, notesApp } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { eventually, gate } from "../support/waiting.mjs";

const rename = (from, to) =>
  edit(`Called it ${to}`, { path: "src/App.tsx", old: `text="${from}"`, new: `text="${to}"` });

async function addNote(flect, text) {
  await flect.typeInCanvas("Note", text);
  await flect.host.press("Enter");
  await flect.canvasShows(new RegExp(text));
}

async function choose(flect, item) {
  await flect.click("Apps*");
  await flect.click(item);
}

inBothHosts(
  "History shows what changed, previews on a copy, bookmarks, and restores with the data",
  async (context, host) => {
    const flect = await openFlect(context, host, { files: notesApp() });
    await flect.callTools("One", rename("Notes", "First"));
    await addNote(flect, "Precious");
    const wipe = {
      path: "src/main.tsx",
      old: "createRoot(document",
      new: "localStorage.clear();\ncreateRoot(document",
    };
    await flect.callTools("Two", rename("First", "Second"), edit("Cleared the data", wipe));
    await flect.canvasShows(/SECOND/);
    assert.doesNotMatch(await flect.canvasText(), /Precious/);
    const titles = async () => (await flect.send("history.list")).entries.map(({ title }) => title);
    assert.deepEqual(await titles(), ["Called it Second", "Called it First", "Opened the folder"]);

    await flect.click("History");
    await flect.click("Called it First*");
    await flect.railSays(/App\.tsx/);
    await flect.click("Preview");
    await flect.canvasShows(/FIRST/);
    await addNote(flect, "Only in the preview");
    await flect.click("Back to current");
    await flect.canvasShows(/SECOND/);

    await flect.click("Restore the data too");
    await flect.click("Restore");
    await flect.canvasShows(/FIRST[\s\S]*Precious/);
    assert.doesNotMatch(await flect.canvasText(), /Only in the preview/);
    await flect.click("Bookmark");
    await eventually(async () =>
      assert.equal((await flect.send("history.list", { bookmarked: true })).entries.length, 1),
    );
    await flect.click("Undo");
    await flect.canvasShows(/SECOND/);
    assert.deepEqual((await titles()).slice(0, 2), ["Undid: Restored: Called it First", "Restored: Called it First"]);
  },
);

inBothHosts(
  "apps are created, renamed, switched, revealed, trashed and recovered, each with its own data",
  async (context, host) => {
    const programs = { code: 'echo "$1" > "$HOME/edited"', "xdg-open": 'echo "$1" > "$HOME/revealed"' };
    const flect = await openFlect(context, host, { files: notesApp(), programs });
    await addNote(flect, "In the folder");
    for (const [item, record] of [
      ["Open in editor", "edited"],
      ["Reveal folder", "revealed"],
    ]) {
      await choose(flect, item);
      await eventually(() => assert.equal(readFileSync(join(flect.scratch, record), "utf8").trim(), flect.folder));
    }

    await choose(flect, "New app");
    await flect.phaseIs("empty");
    const held = gate();
    const files = Object.entries(notesApp()).map(([path, content]) => ({ path, content }));
    flect.model.script(() => held.then(() => edit("Built it", ...files)), { say: "Built while you were away." });
    await flect.send("conversation.send", { text: "Build me a reading list with ratings" });
    await choose(flect, "my app*");
    await flect.canvasShows(/In the folder/);
    held.open();
    await eventually(() => assert.equal(flect.model.requests.length, 2));
    assert.equal((await flect.state()).conversation.empty, true);
    await choose(flect, "Reading list*");
    await flect.railSays(/Built while you were away/);
    await flect.canvasShows(/NOTES/);
    assert.doesNotMatch(await flect.canvasText(), /In the folder/);

    await choose(flect, "Rename…");
    await flect.fill("Name", "<b>Books</b>");
    await flect.host.press("Enter");
    await flect.railSays(/<b>Books<\/b>/);
    const { workspace } = await flect.state();
    await choose(flect, "Delete*");
    await flect.canvasShows(/In the folder/);
    await choose(flect, "Trash*");
    await flect.click("Recover*");
    await eventually(async () => assert.equal((await flect.state()).workspaces.length, 2));
    await assert.rejects(flect.send("workspace.purge", { id: workspace.id }), { code: "rejected" });

    const before = readdirSync(flect.folder, { recursive: true });
    for (const { id } of (await flect.state()).workspaces) {
      await flect.send("workspace.delete", { id });
      await flect.send("workspace.purge", { id });
    }
    assert.deepEqual([existsSync(workspace.folder), readdirSync(flect.folder, { recursive: true })], [false, before]);
    await flect.phaseIs("empty");
  },
);
