// What a project expects of Vite, and what its config and its variables must not reach.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, edit, reactApp } from "../support/apps.mjs";
import { HOSTS, temporaryFolder } from "../support/flect.mjs";
import { exportTo, serveSite, visit } from "../support/hosting.mjs";
import { hasStyle, shows } from "../support/pages.mjs";
import { writeFiles } from "../support/processes.mjs";
import { canvasOf, filesIn, fixture, openProject, pageShowing } from "../support/projects.mjs";
import { eventually } from "../support/waiting.mjs";

const FEATURES = {
  ...fixture("vite"),
  ".env": "VITE_SHARED=everywhere\nVITE_LAYERED=lowest\nVITE_UNUSED=spare-value\nPRIVATE=server-only\n",
  ".env.local": "VITE_LAYERED=local\n",
  ".env.development": "VITE_LAYERED=developing\n",
  ".env.production.local": 'VITE_LAYERED="published"\n',
};

const factsIn = (mode) => [
  "tsconfig paths: 4",
  "define: second",
  "public: From public",
  `mode: ${mode} ${mode === "development"} /`,
  `variables: everywhere ${mode === "development" ? "developing" : "published"} undefined`,
  'eager glob: {"./posts/one.ts":"One","./posts/two.ts":"Two"}',
  "lazy glob: One",
  "raw: As written",
  "url: As written",
  "JSON: Lisbon",
  "YAML: Ada and Grace",
  "dynamic import: Loaded later",
  "computed import: Two",
  "imported worker: 8",
  "worker by URL: 42",
];

async function hasEveryFeature(page, mode) {
  const hasFacts = () =>
    eventually(async () => assert.deepEqual(await page.locator("li").allInnerTexts(), factsIn(mode)));
  await hasFacts();
  await hasStyle(page.locator("h1"), "color", "rgb(1, 2, 3)");
  await hasStyle(page.locator("h1"), "border-top-width", "3px");
  assert.notEqual(await page.locator("h1").getAttribute("class"), "card framed");
  await hasStyle(page.locator("blockquote"), "font-style", "italic");
  await hasStyle(page.locator("svg[aria-label=Dot] circle"), "stroke-width", "2px");
  await page.getByText("Go deeper").click();
  await page.getByText("Reload").click();
  await shows(page, /Loaded at \/deep\/route/);
  await hasFacts();
}

test("Vite's features work on the canvas and in the exported site", async (context) => {
  const flect = await openProject(context, FEATURES);
  await hasEveryFeature(canvasOf(flect), "development");
  assert.deepEqual((await flect.send("diagnostics.read")).diagnostics, []);
  flect.save({ "src/posts/three.ts": 'export const title = "Three";\n' });
  await shows(canvasOf(flect), /"\.\/posts\/three\.ts":"Three"/);
  await flect.edit([{ path: "src/posts/three.ts", remove: true }]);

  const site = await exportTo(flect, "site");
  await visit(flect, await serveSite(context, site.path), (page) => hasEveryFeature(page, "production"));
  assert.deepEqual(site.embedded, ["VITE_LAYERED", "VITE_SHARED"]);
  assert.doesNotMatch(Object.values(filesIn(site.path)).join(), /server-only|spare-value|developing/);

  const repository = Object.keys(filesIn((await exportTo(flect, "git")).path));
  assert.deepEqual(
    repository.filter((path) => path.startsWith(".env")),
    [],
  );
});

for (const host of HOSTS.filter((host) => host === "window")) {
  test(`Vite's features work on the canvas (${host})`, async (context) => {
    const flect = await openProject(context, FEATURES, { host });
    await flect.clickInCanvas("Go deeper");
    await flect.clickInCanvas("Reload");
    await flect.canvasShows(/Loaded at \/deep\/route/);
    await eventually(async () => {
      const { nodes } = await flect.send("canvas.snapshot");
      const list = await flect.send("canvas.snapshot", { node: nodes.find(({ role }) => role === "list").id });
      const facts = factsIn("development").map((fact) => fact.replace(/everywhere|developing/g, "[redacted]"));
      assert.deepEqual(list.nodes.map(({ name }) => name).filter(Boolean), facts);
    });
  });
}

test("config files run, and reach neither files, programs nor variables", async (context) => {
  const outside = temporaryFolder();
  writeFiles(outside, { "private.txt": "Private words" });
  const at = (name) => JSON.stringify(join(outside, name));
  const reaching = `const found = [
    () => require("node:fs").readFileSync(${at("private.txt")}, "utf8"),
    () => require("fs").writeFileSync(${at("written")}, "x"),
    () => require("node:child_process").execSync(": > " + ${at("run")}),
    () => process.env.PRIVATE_VARIABLE,
  ].map((attempt) => { try { return String(attempt()); } catch { return "refused"; } }).join().replace(/[^\\w ,]/g, "");\n`;
  const files = {
    ...pageShowing("__FOUND__", 'import "./index.css";'),
    "index.css": '@import "tailwindcss";\n@plugin "./plugin.cjs";\n',
    "vite.config.cjs": `${reaching}module.exports = { define: { __FOUND__: JSON.stringify("Ran " + found) } };`,
    "postcss.config.cjs": `${reaching}module.exports = { plugins: [] };`,
    "plugin.cjs": `${reaching}module.exports = ({ addBase }) => addBase({ h1: { "--found": "Ran " + found } });`,
  };
  const flect = await openProject(context, files, { environment: { PRIVATE_VARIABLE: "Private value" } });
  await flect.canvasShows(/^Ran /);
  const found = (title) => [title.textContent, getComputedStyle(title).getPropertyValue("--found")];
  for (const text of await canvasOf(flect).locator("h1").evaluate(found)) assert.match(text, /^Ran (?!.*Private)/);
  assert.doesNotMatch(Object.values(filesIn((await exportTo(flect, "site")).path)).join(), /Private/);
  assert.deepEqual(readdirSync(outside), ["private.txt"]);
});

test("the model never gets a VITE_ value, though the page shows, logs and throws it", async (context) => {
  // It has no secret's shape, so only its name can protect it.
  const value = "plum harbour lantern";
  const app = `const value = import.meta.env.VITE_PLACE;
export default function App() {
  return (
    <main>
      <h1>Meet at {value}</h1>
      <input aria-label="Place" defaultValue={value} />
      <button onClick={() => { console.error("Logged " + value); throw new Error("Thrown " + value); }}>Fail</button>
    </main>
  );
}
`;
  const flect = await openProject(context, reactApp(app, { ".env.local": `VITE_PLACE="${value}"\n` }), { model: {} });
  await shows(canvasOf(flect), new RegExp(`Meet at ${value}`));
  await canvasOf(flect).getByText("Fail").click();
  await eventually(async () => assert.equal((await flect.send("diagnostics.read")).diagnostics.length, 2));
  const bash =
    "flect canvas snapshot; flect canvas element h1; flect diagnostics; flect logs; flect file read .env.local";
  await flect.callTools(
    "Look at everything",
    call("inspect_canvas"),
    call("read_diagnostics"),
    call("read_file", { path: ".env.local" }),
    call("search_files", { pattern: "plum|VITE_" }),
    call("use_app", { id: "Fail", data: "copy" }),
    call("bash", { command: bash }),
    edit("Broke it", {
      path: "src/App.tsx",
      old: "  return (",
      new: '  throw new Error("Broken " + value);\n  return (',
    }),
  );
  const told = JSON.stringify(flect.model.requests.map(({ raw }) => raw));
  for (const words of ["Meet at", "Logged", "Thrown", "Broken"]) assert.match(told, new RegExp(`${words} \\[redacted`));
  assert.doesNotMatch(told, /harbour/);
});

test("variables are read as Vite reads them, by the app and by its config", async (context) => {
  const page = pageShowing("btoa([import.meta.env.VITE_A, import.meta.env.VITE_B, __C__])");
  const flect = await openProject(context, {
    "client/index.html": page["index.html"],
    "client/main.js": page["main.js"],
    "client/.env": "HOST=api.test\nVITE_A=https://$HOST/v1\nVITE_B=$" + "{NONE:-fallback}\n",
    ".env": "VITE_C=configured\n",
    "vite.config.js": `import { loadEnv } from "vite";
export default ({ mode }) => ({ root: "client", define: { __C__: JSON.stringify(loadEnv(mode, process.cwd()).VITE_C) } });`,
  });
  assert.equal(atob(await flect.canvasText()), "https://api.test/v1,fallback,configured");
});

test("an app that starts as sign-in libraries do loads once, with locks and cookies", async (context) => {
  const flect = await openProject(
    context,
    reactApp(`import { useEffect, useState } from "react";
const loads = Number(localStorage.loads ?? 0) + 1;
localStorage.loads = loads;
const locked = await navigator.locks.request("session", async () => "locked");
document.cookie = "theme=dark; path=/";
function Redirect({ then }) {
  useEffect(() => {
    history.replaceState(null, "", "/login");
    setTimeout(then, 100);
  }, []);
  return null;
}
export default function App() {
  const [stage, setStage] = useState("checking");
  useEffect(() => setStage("leaving"), []);
  if (stage === "checking") return <p>One moment</p>;
  if (stage === "leaving") return <Redirect then={() => setStage("there")} />;
  return <h1>{[location.pathname, loads, locked, document.cookie].join(" ")}</h1>;
}
`),
  );
  await flect.canvasShows(/^\/login 1 locked theme=dark$/);
});
