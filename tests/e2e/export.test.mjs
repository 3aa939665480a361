// Taking an app and its data elsewhere.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { notesApp } from "../support/apps.mjs";
import { openControlled } from "../support/cli.mjs";
import { temporaryFolder } from "../support/flect.mjs";
import { exportTo, serveSite, visit } from "../support/hosting.mjs";
import { hasStyle, shows } from "../support/pages.mjs";
import { writeFiles } from "../support/processes.mjs";
import { filesIn, git, openProject } from "../support/projects.mjs";
import { eventually } from "../support/waiting.mjs";

async function addNote(flect, value) {
  await flect.typeInCanvas("Note", value);
  await flect.host.press("Enter");
  await flect.canvasShows(new RegExp(value));
}

test("a starter leaves as a Git repository with its history, which npm builds", async (context) => {
  const flect = await openProject(context);
  flect.registry.publish("motto", "1.0.0", { "index.js": 'export default "From a package";' });
  await flect.send("workspace.create", { starter: "tasks" });
  await flect.phaseIs("live");
  const content = `${(await flect.send("file.read", { path: "src/main.tsx" })).content}
import motto from "motto";
document.title = motto;
`;
  assert.deepEqual((await flect.edit([{ path: "src/main.tsx", content }])).added, ["motto@1.0.0"]);

  const { path } = await exportTo(flect, "git");
  git(path, "fsck", "--strict");
  assert.equal(git(path, "log", "--format=%s").split("\n").length, 2);
  assert.equal(git(path, "log", "-1", "--format=%s"), "Changed by a test");
  const env = { PATH: process.env.PATH, HOME: temporaryFolder(), ...flect.registry.env };
  await promisify(execFile)("sh", ["-c", "npm install --no-audit && npm run build"], { cwd: path, env });
  assert.match(git(path, "status", "--porcelain"), /^(\?\? package-lock\.json)?$/);
  await visit(flect, await serveSite(context, join(path, "dist")), async (page) => {
    await page.getByLabel("New task").fill("Built by Vite");
    await page.keyboard.press("Enter");
    await shows(page, /Built by Vite/);
    await hasStyle(page.locator("h1"), "font-weight", "700");
    assert.equal(await page.title(), "From a package");
  });
});

test("an export goes where nothing is lost, and says which values it embeds", async (context) => {
  const title = "export const Title = () => <h1>{import.meta.env.VITE_TITLE}</h1>;\n";
  const files = notesApp({ "src/Title.tsx": title, ".env": "VITE_TITLE=Embedded\n" });
  const { flect, cli } = await openControlled(context, "chromium", { files, model: null });
  const downloads = join(flect.scratch, "Downloads");

  const [first, second] = [await cli.run("export html"), await cli.run("export html")];
  assert.deepEqual([dirname(first.path), first.embedded, first.revision], [downloads, ["VITE_TITLE"], 1]);
  assert.deepEqual([readdirSync(downloads).length, readFileSync(second.path).length], [2, second.bytes]);

  const taken = temporaryFolder();
  assert.equal((await cli.run("export site .", { cwd: taken })).files, Object.keys(filesIn(taken)).length);
  const before = filesIn(taken);
  for (const line of ["export site .", "export git .", "export html index.html", "data export index.html"])
    assert.match((await cli.run(line, { cwd: taken, code: 1 })).error.message, /exists|not empty|already/);
  assert.deepEqual(filesIn(taken), before);

  await flect.click("Apps*");
  await flect.click("Export…");
  const buttons = ["Export static site", "Export single page", "Export Git repository", "Export data"];
  for (const [index, name] of buttons.entries()) {
    await flect.click(name);
    await eventually(() => assert.equal(readdirSync(downloads).length, 3 + index));
    if (index === 0) await flect.railSays(/VITE_TITLE/);
  }
});

test("an app's data is exported, and imported undoably", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp(), model: null });
  const cwd = temporaryFolder();
  await addNote(flect, "Exported");
  assert.deepEqual(await cli.run("data export data.json", { cwd }), { path: join(cwd, "data.json"), keys: 1 });
  const exported = JSON.parse(readFileSync(join(cwd, "data.json")));
  assert.deepEqual(exported, { format: "flect-data", version: 1, data: { notes: '["Exported"]' } });

  await addNote(flect, "Later");
  const bad = { "text.json": "Words", "other.json": "{}", "newer.json": JSON.stringify({ ...exported, version: 2 }) };
  writeFiles(cwd, bad);
  for (const name of [...Object.keys(bad), "missing.json"]) await cli.run(["data", "import", name], { cwd, code: 1 });
  await flect.send("canvas.reload");
  await flect.canvasShows(/Exported\nLater/);

  assert.equal((await cli.run("data import data.json", { cwd })).keys, 1);
  await flect.canvasShows(/Exported$/);
  await cli.run("revision undo");
  await flect.canvasShows(/Exported\nLater/);

  await flect.click("Apps*");
  await flect.click("Export…");
  const [chooser] = await Promise.all([flect.host.page.waitForEvent("filechooser"), flect.click("Import data…")]);
  await chooser.setFiles(join(cwd, "data.json"));
  await flect.canvasShows(/Exported$/);
  await flect.reopen();
  await flect.canvasShows(/Exported$/);
});
