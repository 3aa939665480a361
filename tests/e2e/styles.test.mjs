// An edit to styles redoes as little as it can, and the page looks as if it had all been done again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hasStyle } from "../support/pages.mjs";
import { canvasOf, fixture, openProject, pageShowing, resave } from "../support/projects.mjs";

const SHEET = `@tailwind base;
@tailwind components;
@tailwind utilities;
.mine { top: 1px }
.other { left: 2px }
h1 { position: relative; right: theme("spacing.4") }
@media screen(sm) { h1 { bottom: 3px } }
h1 { --last: 4 }
@layer base {
  :root { --brand: rgb(1, 2, 3); --empty: ; --quoted: "a;b" }
  h1 { border-top: 5px solid !important; color: var(--brand) }
}
@layer components {
  .card { @apply mine pl-2; padding-top: 6px; outline-offset: calc(theme("spacing.2") + 1px) }
  .unused { z-index: 7 }
}
`;
/** It writes into the page how often Tailwind has started. */
const CONFIG = `globalThis.starts = (globalThis.starts ?? 0) + 1;
export default { plugins: [({ addBase }) => addBase({ h1: { "--starts": String(starts) } })] };`;

function withTailwind3(classes, sheet, config) {
  const { "package.json": manifest, "package-lock.json": lock } = fixture("shadcn");
  return {
    ...pageShowing('"Styled"', `import "./a.css"; document.querySelector("h1").className = "${classes}";`),
    "package.json": manifest,
    "package-lock.json": lock,
    "tailwind.config.js": config,
    "a.css": sheet,
  };
}

async function headingHas(flect, styles) {
  for (const [name, value] of Object.entries(styles)) await hasStyle(canvasOf(flect).locator("h1"), name, value);
}

test("an edit starts Tailwind 3 again only if it has to, and gives the same styles", async (context) => {
  const flect = await openProject(context, withTailwind3("card other p-0 mt-2", SHEET, CONFIG));
  const expected = {};
  // What has changed is checked first, so that the rest is seen after it.
  const has = (styles) => headingHas(flect, { ...styles, ...Object.assign(expected, styles) });
  async function change(path, from, to, styles) {
    resave(flect, path, from, to);
    await has(styles);
  }
  await has({
    "--starts": "1",
    "--last": "4",
    "--quoted": '"a;b"',
    "border-top-width": "5px",
    "box-sizing": "border-box",
    color: "rgb(1, 2, 3)",
    left: "2px",
    right: "16px",
    top: "1px",
    bottom: "3px",
    "margin-top": "8px",
    "outline-offset": "9px",
    "padding-top": "0px",
    "z-index": "auto",
  });

  await change("main.js", " p-0", "", { "padding-top": "6px", "padding-left": "8px" });
  await change("a.css", "rgb(1, 2, 3)", "rgb(3, 2, 1)", { color: "rgb(3, 2, 1)" });
  await change("a.css", "top: 1px", "top: 11px", { top: "11px" });
  await change("a.css", "left: 2px }", "left: 12px; order: 1 } h1 { tab-size: 3 }", { left: "12px", "tab-size": "3" });
  // A later class that sorts before an earlier one still loses to it.
  await change("main.js", "mt-2", "mt-2 m-4", { "margin-left": "16px" });
  await change("main.js", "m-4", "m-4 sm:unused sm:ml-1", { "z-index": "7", "margin-left": "4px" });
  await change("main.js", "m-4", "m-4 ml-2 translate-x-1", { transform: "matrix(1, 0, 0, 1, 4, 0)" });
  await change("a.css", "@apply mine pl-2", "@apply mine other pl-3", { "padding-left": "12px", "--starts": "2" });

  const broken = await flect.edit([{ path: "a.css", old: "; color:", new: " color:" }]);
  assert.match(broken.diagnostics[0].message, /Missed semicolon/);
});

test("a Tailwind 3 plugin reads the sheet's plain rules and values, and the files that it asks for", async (context) => {
  const sheet = "@tailwind utilities; .mine { order: 1 } @layer utilities { .aside { float: left } }";
  const config = `export default { plugins: [({ addUtilities, addVariant }) => {
    addUtilities({ ".card": { "@apply mine": {}, ...require("./tokens.json") } });
    addVariant("flip", ({ container }) => {
      container.walkDecls((it) => { it.value = it.value.replace("left", "right"); });
      return "&";
    });
  }] };`;
  const tokens = '{ "tab-size": "2" }';
  const flect = await openProject(context, {
    ...withTailwind3("card flip:aside", sheet, config),
    "tokens.json": tokens,
  });
  await headingHas(flect, { order: "1", float: "right", "tab-size": "2" });
  resave(flect, "tokens.json", "2", "3");
  await headingHas(flect, { "tab-size": "3" });
});

test("a sheet's layers and ordinary rules keep their order as it changes", async (context) => {
  const sheet = (layered, last = "") => `@layer low, high;
h1 { position: relative; top: 1px; left: 1px }
@layer high { h1 { right: ${layered}px; top: 9px } }
h1 { left: 2px }
@layer low { h1 { right: 9px } }
${last}`;
  const flect = await openProject(context, {
    ...pageShowing('"Styled"', 'import "./a.css"; import "./b.css";'),
    "a.css": sheet(3),
    "b.css": "h1 { bottom: 4px }",
  });
  const has = (styles) => headingHas(flect, styles);
  await has({ top: "1px", left: "2px", right: "3px", bottom: "4px" });
  flect.save({ "a.css": sheet(5, "h1 { left: 6px; bottom: 9px }") });
  await has({ left: "6px", right: "5px", bottom: "4px" });
  flect.save({ "a.css": "h1 { position: relative; right: 7px }" });
  await has({ right: "7px", left: "-7px", bottom: "4px" });
});
