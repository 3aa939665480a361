// Times starts and saves beside Vite, on one size of app.
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { flect, REOPEN, rowsOf, START, timeUse, vite } from "./contenders.mjs";
import { counted, ROUNDS, report, STARTS } from "./measure.mjs";
import { makeApp } from "./running.mjs";

let packages;

function installVite() {
  const cwd = makeApp(1);
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--silent"], { cwd });
  return join(cwd, "node_modules");
}

function measure(contender, size, browser) {
  // Vite takes most of a minute to start the largest app.
  const [rounds, saves] = size > 1000 ? [1, Math.ceil(ROUNDS / 4)] : [STARTS, ROUNDS];
  const app = makeApp(size);
  if (contender === vite) symlinkSync(packages, join(app, "node_modules"));
  const starts = Array(rounds).fill([START, REOPEN]).flat();
  return timeUse(contender, app, browser, { starts, component: "src/cards/Card0.tsx", saves });
}

export async function measureBesideVite(browser, size) {
  packages ??= installVite();
  const { version } = JSON.parse(readFileSync(join(packages, "vite/package.json")));
  const [ours, theirs] = [await measure(flect, size, browser), await measure(vite, size, browser)];
  return report([`${counted(size)} components`, "Flect", `Vite ${version}`, "Ratio", "Limit"], rowsOf(ours, theirs));
}
