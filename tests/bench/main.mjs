// Flect beside Vite, in one run. Usage: main.mjs [COMPONENTS|install|control|products...]; set SEED to repeat a run's apps.
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../support/chromium.mjs";
import { temporaryFolder } from "../support/flect.mjs";
import { measureAgent } from "./agent.mjs";
import { flect, open, residentMiB, SAVES, timeSave, vite } from "./contenders.mjs";
import { measureControl } from "./control.mjs";
import { measureInstall } from "./install.mjs";
import { median, percentile, table } from "./measure.mjs";
import { measureProducts } from "./products.mjs";

const STARTS = Number(process.env.STARTS ?? 5);
const ROUNDS = Number(process.env.ROUNDS ?? 20);
const seed = process.env.SEED ?? String(1 + Math.floor(Math.random() * 1e6));
const NAMED = ["install", "control", "products"];
const parts = process.argv.length > 2 ? process.argv.slice(2) : ["30", "1000", ...NAMED];
const sizes = parts.filter((part) => !NAMED.includes(part));
if (!sizes.every((size) => Number(size) >= 1)) throw new Error(`Give numbers of components, or ${NAMED.join(", ")}.`);
const scratch = temporaryFolder();
const missed = [];

function makeApp(name, size) {
  const app = join(scratch, name);
  execFileSync(process.execPath, [new URL("make-app.mjs", import.meta.url).pathname, app, size, seed]);
  return app;
}

async function measure(contender, size, browser, packages) {
  const app = makeApp(`${contender.name}-${size}`, size);
  if (contender === vite) symlinkSync(packages, join(app, "node_modules"));
  const samples = { "Start to render": [], "Reopen to render": [] };
  for (let round = 0; round < STARTS; round++) {
    contender.forget(app);
    for (const times of Object.values(samples)) {
      const opened = await open(contender, app, browser);
      times.push(opened.startMs);
      await opened.close();
    }
  }
  const opened = await open(contender, app, browser);
  for (const [kind, save] of Object.entries(SAVES)) {
    samples[`Save to page: ${kind}`] = [];
    for (let round = 2; round < ROUNDS + 2; round++)
      samples[`Save to page: ${kind}`].push(await timeSave(opened, save(round)));
  }
  const memory = residentMiB(opened);
  await opened.close();
  return { samples, memory };
}

async function measureSizes(browser) {
  const installed = makeApp("packages", "1");
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--silent"], { cwd: installed });
  const packages = join(installed, "node_modules");
  console.log(`Vite ${JSON.parse(readFileSync(join(packages, "vite/package.json"))).version}, seed ${seed}`);

  for (const size of sizes) {
    const [ours, theirs] = [await measure(flect, size, browser), await measure(vite, size, browser, packages)];
    const spread = (times) => `${median(times).toFixed(0)} ms (${percentile(times, 0.95).toFixed(0)})`;
    const rows = Object.entries(ours.samples).map(([name, times]) => {
      if (median(times) >= median(theirs.samples[name]))
        missed.push(`${name}, with ${size} components, is not ahead of Vite.`);
      return [
        name,
        spread(times),
        spread(theirs.samples[name]),
        (median(times) / median(theirs.samples[name])).toFixed(2),
      ];
    });
    rows.push([
      "Server memory",
      ...[ours, theirs].map(({ memory }) => `${memory.toFixed(0)} MiB`),
      (ours.memory / theirs.memory).toFixed(2),
    ]);
    console.log(`\n${table([`${size} components: median (p95)`, "Flect", "Vite", "Ratio"], rows)}`);
  }
  const agent = await measureAgent(makeApp("agent", "30"), temporaryFolder(), browser);
  console.log(
    `\n${table(
      ["The agent, 30 components", "Flect", "Limit"],
      agent.map(([row]) => row),
    )}`,
  );
  missed.push(...agent.filter(([, holds]) => !holds).map(([[name]]) => `${name} is over its limit.`));
}

const browser = await launchChromium();
console.log(`${cpus().length} × ${cpus()[0].model}, Chromium ${browser.version()}`);
if (sizes.length > 0) await measureSizes(browser);
if (parts.includes("install")) missed.push(...(await measureInstall(browser, STARTS)));
if (parts.includes("control")) await measureControl(browser, ROUNDS, STARTS);
if (parts.includes("products")) missed.push(...(await measureProducts(browser, STARTS)));
await browser.close();
for (const line of missed) console.log(`Missed: ${line}`);
process.exitCode = missed.length > 0 ? 1 : 0;
