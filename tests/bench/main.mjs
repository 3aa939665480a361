// Flect beside Vite, in one run. Usage: main.mjs [COMPONENTS...]; set SEED to repeat a run's apps.
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../support/chromium.mjs";
import { temporaryFolder } from "../support/flect.mjs";
import { measureAgent } from "./agent.mjs";
import { flect, open, residentMiB, SAVES, timeSave, vite } from "./contenders.mjs";
import { median, percentile, table } from "./measure.mjs";

const STARTS = Number(process.env.STARTS ?? 5);
const ROUNDS = Number(process.env.ROUNDS ?? 20);
const seed = process.env.SEED ?? String(1 + Math.floor(Math.random() * 1e6));
const sizes = process.argv.length > 2 ? process.argv.slice(2) : ["30", "1000"];
const scratch = temporaryFolder();
const missed = [];

function makeApp(name, size) {
  const app = join(scratch, name);
  execFileSync(process.execPath, [new URL("make-app.mjs", import.meta.url).pathname, app, size, seed]);
  return app;
}

async function measure(contender, size, browser) {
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

const installed = makeApp("packages", "1");
execFileSync("npm", ["install", "--no-audit", "--no-fund", "--silent"], { cwd: installed });
const packages = join(installed, "node_modules");
const browser = await launchChromium();
const viteVersion = JSON.parse(readFileSync(join(packages, "vite/package.json"))).version;
console.log(`${cpus().length} × ${cpus()[0].model}, Chromium ${browser.version()}, Vite ${viteVersion}, seed ${seed}`);

for (const size of sizes) {
  const [ours, theirs] = [await measure(flect, size, browser), await measure(vite, size, browser)];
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
await browser.close();
missed.push(...agent.filter(([, holds]) => !holds).map(([[name]]) => `${name} is over its limit.`));
for (const line of missed) console.log(`Missed: ${line}`);
process.exitCode = missed.length > 0 ? 1 : 0;
