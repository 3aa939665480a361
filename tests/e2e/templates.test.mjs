// The create-vite templates and a shadcn/ui export, unchanged: they render, hot-update and export.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { HOSTS } from "../support/flect.mjs";
import { exportTo, serveSite, visit } from "../support/hosting.mjs";
import { hasStyle, picturesLoad, shows } from "../support/pages.mjs";
import { canvasOf, filesIn, fixture, git, openProject, resave, template, textOf } from "../support/projects.mjs";
import { eventually } from "../support/waiting.mjs";

/** Each one's file with the heading, and what Flect should say that it is made of. */
const TEMPLATES = {
  vanilla: ["src/main.js", /^Vite$/],
  "vanilla-ts": ["src/main.ts", /^Vite, TypeScript$/],
  react: ["src/App.jsx", /^Vite, React 19\.[\d.]+$/],
  "react-ts": ["src/App.tsx", /^Vite, React 19\.[\d.]+, TypeScript$/],
  preact: ["src/app.jsx", /^Vite, Preact [\d.]+$/],
  "preact-ts": ["src/app.tsx", /^Vite, Preact [\d.]+, TypeScript$/],
};

async function isMadeOf(flect, pattern, lockFile = null) {
  const report = await flect.send("project.inspect");
  assert.match(report.stack.join(", "), pattern);
  assert.deepEqual([report.lockFile, report.notes], [lockFile, []]);
  // React Router 6 warns of its next version.
  const { diagnostics } = await flect.send("diagnostics.read");
  assert.deepEqual(
    diagnostics.filter(({ message }) => !message.includes("Future Flag")),
    [],
  );
}

async function picksHeading(flect, path) {
  const line = textOf(flect, path).split("<h1")[0].split("\n").length;
  const point = await flect.pointIn("Get started");
  await flect.click("Point at an element");
  await eventually(async () => {
    await flect.host.move(point[0] + Math.random(), point[1]);
    assert((await flect.shareOf([0x0b, 0x6e, 0x8a])) > 0.0001, "The element is highlighted.");
  });
  await flect.host.click(...point);
  const { id } = await flect.node("Get started");
  await eventually(async () => assert.equal((await flect.send("canvas.snapshot")).picked, id));
  const { source } = (await flect.send("canvas.element", { target: id })).node;
  assert.equal(source?.replace(/:\d+$/, ""), `${path}:${line}`);
}

async function hotUpdates(flect, path, { keepsState }) {
  await flect.send("action.invoke", { id: "Count is 0" });
  await flect.canvasShows(/Count is 1/);
  resave(flect, path, "Get started", "Changed in place");
  await flect.canvasShows(keepsState ? /Changed in place[\s\S]*Count is 1/ : /Changed in place/);
}

/** `looksRight` checks a page's styles. */
async function exportsEachWay(context, flect, path, looksRight) {
  const [site, html] = [await exportTo(flect, "site"), await exportTo(flect, "html")];
  for (const url of [await serveSite(context, site.path), pathToFileURL(html.path).href]) {
    await visit(flect, url, async (page) => {
      await shows(page, /Changed in place/);
      await page.getByText("Count is 0").click();
      await shows(page, /Count is 1/);
      await looksRight(page);
    });
  }
  const built = filesIn(site.path);
  assert.deepEqual([site.files, html.files, site.embedded], [Object.keys(built).length, 1, []]);
  assert(!Object.values(built).some((bytes) => /setCount|jsxDEV/.test(bytes)), "It is a minified production build.");

  const repository = (await exportTo(flect, "git")).path;
  assert.equal(git(repository, "status", "--porcelain"), "");
  assert.equal(git(repository, "show", `HEAD:${path}`), textOf(flect, path).trim());
  assert.match(git(repository, "log", "--patch", "--", path), /^-.*Get started.*\n\+.*Changed in place/m);
}

for (const [name, [path, stack]] of Object.entries(TEMPLATES)) {
  test(`the ${name} template renders, hot-updates and exports`, async (context) => {
    const needed = name.startsWith("preact") ? ["preact"] : [];
    const flect = await openProject(context, template(name), { cold: needed.length > 0 });
    async function looksRight(page) {
      await hasStyle(page.locator("#center"), "display", "flex");
      await picturesLoad(page);
      await eventually(async () =>
        assert(
          (await page
            .locator("use")
            .first()
            .evaluate((use) => use.getBBox().width)) > 0,
        ),
      );
    }
    await looksRight(canvasOf(flect));
    await isMadeOf(flect, stack);
    assert.deepEqual(
      flect.registry.downloads.map((id) => id.split("@")[0]),
      needed,
    );
    await context.test("an element is picked, with its source", () => picksHeading(flect, path));
    await hotUpdates(flect, path, { keepsState: !name.startsWith("vanilla") });
    await exportsEachWay(context, flect, path, looksRight);
  });
}

const INDEX = "src/pages/Index.tsx";

test("a Tailwind 3 and shadcn/ui export renders, hot-updates and exports", async (context) => {
  const flect = await openProject(context, fixture("shadcn"), { cold: true });
  async function looksRight(page) {
    await shows(page, /React 18\.3\.1[\s\S]*Three orders/);
    await hasStyle(page.getByText("Count is"), "background-color", "rgb(0, 102, 204)");
    await hasStyle(page.getByText("Count is"), "border-top-left-radius", "6px");
    await page.getByRole("tab", { name: "Sent" }).click();
    await shows(page, /Nothing has been sent/);
    await page.getByText("New order").click();
    await hasStyle(page.getByRole("dialog"), "animation-name", "enter");
    await page.getByRole("button", { name: "Close" }).click();
  }
  async function navigates(page) {
    await page.getByText("Reports").click();
    await shows(page, /Reports for 2026/);
  }
  await isMadeOf(
    flect,
    /^Vite, React 18\.3\.1, React Router 6\.\S+ Tailwind 3\.\S+ TypeScript, shadcn\/ui$/,
    "package-lock.json",
  );
  const unimported = flect.registry.requests.filter((path) => /separator|@types|vite|eslint|typescript/.test(path));
  assert.deepEqual([unimported, flect.registry.requests.length], [[], flect.registry.downloads.length]);
  await context.test("an element is picked, with its source", () => picksHeading(flect, INDEX));
  await looksRight(canvasOf(flect));

  await hotUpdates(flect, INDEX, { keepsState: true });
  resave(flect, INDEX, "mt-[1px]", "mt-[7px]");
  await hasStyle(canvasOf(flect).locator("h1"), "margin-top", "7px");
  resave(flect, "tailwind.config.ts", 'padding: "2rem"', 'padding: "3rem"');
  await hasStyle(canvasOf(flect).locator("main"), "padding-left", "48px");
  await navigates(canvasOf(flect));

  await exportsEachWay(context, flect, INDEX, async (page) => {
    await looksRight(page);
    await navigates(page);
  });
});

for (const host of HOSTS.filter((host) => host === "window")) {
  test(`a shadcn/ui export renders and hot-updates (${host})`, async (context) => {
    const flect = await openProject(context, fixture("shadcn"), { host });
    await eventually(async () => assert((await flect.shareOf([0, 102, 204])) > 0.002, "The theme's colour is drawn."));
    await picksHeading(flect, INDEX);
    await hotUpdates(flect, INDEX, { keepsState: true });
    await flect.clickInCanvas("New order");
    await flect.canvasShows(/Order details/);
  });
}
