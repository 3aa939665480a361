// Times starts and saves beside Vite, on one size of app.
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { flect, open, rowsOf, timeSaves, vite } from "./contenders.mjs";
import { counted, ROUNDS, report, STARTS } from "./measure.mjs";
import { makeApp } from "./running.mjs";

let packages;

function installVite() {
  const cwd = makeApp(1);
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--silent"], { cwd });
  return join(cwd, "node_modules");
}

async function measure(contender, size, browser) {
  // Vite takes most of a minute to start the largest app.
  const [starts, saves] = size > 1000 ? [1, Math.ceil(ROUNDS / 4)] : [STARTS, ROUNDS];
  const app = makeApp(size);
  if (contender === vite) symlinkSync(packages, join(app, "node_modules"));
  const samples = { "Start to render": [], "Reopen to render": [] };
  let opened;
  try {
    for (let round = 0; round < starts; round++) {
      for (const [index, times] of Object.values(samples).entries()) {
        await opened?.close();
        if (index === 0) contender.forget(app);
        opened = await open(contender, app, browser);
        times.push(opened.startMs);
      }
    }
    return { ...samples, ...(await timeSaves(opened, "src/cards/Card0.tsx", saves)) };
  } finally {
    await opened?.close();
  }
}

export async function measureBesideVite(browser, size) {
  packages ??= installVite();
  const { version } = JSON.parse(readFileSync(join(packages, "vite/package.json")));
  const [ours, theirs] = [await measure(flect, size, browser), await measure(vite, size, browser)];
  return report([`${counted(size)} components`, "Flect", `Vite ${version}`, "Ratio", "Limit"], rowsOf(ours, theirs));
}
