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
import { filesIn, git, json, openNext, openProject, pageShowing } from "../support/projects.mjs";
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

test("nothing private leaves in an export unannounced", async (context) => {
  const values = { "package.json": json({ devDependencies: { vite: "8" } }), ".env": "VITE_KEY=plumharbour\n" };
  const flect = await openProject(context, {
    ...pageShowing("key.length", 'import key from "./src/config.js";'),
    ...values,
    "src/config.js": "export default import.meta.env.VITE_KEY;\n",
    ".gitignore": "src/config.js\n",
    "customers.csv": "privatewords\n",
  });
  const site = await exportTo(flect, "site");
  assert.deepEqual(site.embedded, ["VITE_KEY"]);
  assert.match(site.notes.join(), /src\/config\.js/);
  await assert.rejects(flect.send("project.export", { format: "site", path: join(flect.folder, "out") }), /app/);
  assert(!readdirSync(flect.folder).includes("out"));

  const { revision } = await flect.state();
  flect.save({ ".gitignore": "src/config.js\ncustomers.csv\n" });
  await eventually(async () => assert((await flect.state()).revision > revision));
  const { path } = await exportTo(flect, "git");
  assert.equal(git(path, "log", "--oneline", "-G", "privatewords|plumharbour"), "");

  await openNext(flect, { ...pageShowing("1"), "db.sqlite": "x", "server.py": "x", ".well-known/a": "x" });
  const plain = await exportTo(flect, "site");
  const taken = Object.keys(filesIn(plain.path)).filter((path) => !/\.(html|js)$/.test(path));
  assert.deepEqual(taken, [".well-known/a"]);
  assert.match(plain.notes.join(), /db\.sqlite/);
});

test("an export takes the files that a page's styles name, and leaves strings that are no address", async (context) => {
  const flect = await openProject(context, {
    "index.html": `<!doctype html><style>h1 { background: url(/src/dot.svg) }</style><h1></h1>
<script type="module" src="/main.js"></script>`,
    "main.js": `const { word } = await (await fetch("/data.json")).json();
document.querySelector("h1").append(word, " as ", "data.json");`,
    "src/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "public/data.json": json({ word: "Saved" }),
    "package.json": json({ devDependencies: { vite: "8" } }),
  });
  const [site, page] = [await exportTo(flect, "site"), await exportTo(flect, "html")];
  for (const url of [await serveSite(context, site.path), `file://${page.path}`])
    await visit(flect, url, (page) => shows(page, /^Saved as data\.json$/));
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
