// Projects as people bring them, and Flect open on one with the stand-in registry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { openFlect, temporaryFolder } from "./flect.mjs";
import { ROOT } from "./processes.mjs";
import { startRegistry } from "./registry.mjs";

/** Every file's bytes, by its path in `folder`. */
export function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(folder, path))]));
}

export const fixture = (name) => filesIn(join(ROOT, "tests/fixtures", name));

/** What `npm create vite` writes. */
export function template(name) {
  const files = Object.entries(filesIn(join(ROOT, "tests/node_modules/create-vite", `template-${name}`)));
  return Object.fromEntries(files.map(([path, bytes]) => [path.replace(/^_/, "."), bytes]));
}

/** A page whose heading is `heading`, an expression that may use what `imports` brings. */
export const pageShowing = (heading, imports = "") => ({
  "index.html": '<!doctype html>\n<html lang="en"><h1></h1><script type="module" src="/main.js"></script></html>\n',
  "main.js": `${imports}\ndocument.querySelector("h1").textContent = ${heading};\n`,
});

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export async function registryFor(context) {
  const registry = await startRegistry();
  context.after(() => registry.close());
  return registry;
}

/** Like `openFlect`, with a registry and by default no model. */
export async function openProject(context, files, { host = "chromium", registry, environment, ...options } = {}) {
  registry ??= await registryFor(context);
  const all = { files, model: null, environment: { ...registry.env, ...environment }, ...options };
  return Object.assign(await openFlect(context, host, all), { registry });
}

/** The canvas as Playwright sees it, in Chromium. */
export const canvasOf = (flect) => flect.host.page.frameLocator("iframe.canvas");

export const textOf = (flect, path) => readFileSync(join(flect.folder, path), "utf8");

/** Changes one file as an editor would. */
export function resave(flect, path, from, to) {
  const text = textOf(flect, path);
  assert(text.includes(from), `${path} has no ${from}.`);
  flect.save({ [path]: text.replace(from, to) });
}

/** Git, with none of this machine's settings. */
export function git(folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commitAll(folder) {
  git(folder, "init", "--initial-branch=main");
  git(folder, "add", ".");
  git(folder, "commit", "--message=Begin");
}

/** Opens another project in the same Flect, and waits for it to be live. */
export async function openNext(flect, files) {
  flect.folder = join(temporaryFolder(), "project");
  flect.save(files);
  await flect.send("workspace.openFolder", { path: flect.folder });
  await flect.phaseIs("live");
}
