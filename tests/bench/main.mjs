// Flect beside its peers, in one run. Usage: main.mjs [COMPONENTS|PART...]; set SEED to repeat a run's apps.
import { cpus } from "node:os";
import { launchChromium } from "../support/chromium.mjs";
import { measureAgent } from "./agent.mjs";
import { measureBoard } from "./board.mjs";
import { measureControl } from "./control.mjs";
import { measureFeatures } from "./features.mjs";
import { measureInstall } from "./install.mjs";
import { timed } from "./measure.mjs";
import { measureModel } from "./model.mjs";
import { measureProducts } from "./products.mjs";
import { seed, WINDOW } from "./running.mjs";
import { measureShell } from "./shell.mjs";
import { measureSnapshot } from "./snapshot.mjs";
import { measureBesideVite } from "./vite.mjs";
import { measureWindow } from "./window.mjs";

/** Each prints its tables, and returns a line for each limit that it has missed. */
const PARTS = {
  install: measureInstall,
  agent: measureAgent,
  model: measureModel,
  snapshot: measureSnapshot,
  control: measureControl,
  shell: measureShell,
  products: measureProducts,
  board: measureBoard,
  features: measureFeatures,
  ...(process.platform === "linux" && { window: measureWindow, "window-features": () => measureFeatures(WINDOW) }),
};
const NAMED = Object.keys(PARTS);
const parts = process.argv.length > 2 ? process.argv.slice(2) : ["30", "1000", "10000", ...NAMED];
if (!parts.every((part) => NAMED.includes(part) || Number(part) >= 1))
  throw new Error(`Give numbers of components, or ${NAMED.join(", ")}.`);

const browser = await launchChromium({ whole: true });
console.log(`${cpus().length} × ${cpus()[0].model}, Chromium ${browser.version()}, seed ${seed}`);
console.log("Figures are medians, with the 95th percentile in brackets.");
const missed = [];
for (const part of parts) {
  const measure = PARTS[part] ?? (() => measureBesideVite(browser, Number(part)));
  // One part that breaks should not cost the figures of the rest.
  const [ms, lines] = await timed(() => measure(browser).catch((error) => [`${part} failed: ${error.stack}`]));
  missed.push(...lines);
  console.log(`\nPart ${part} took ${(ms / 1000).toFixed(0)} s.`);
}
await browser.close();
for (const line of missed) console.log(`Missed: ${line}`);
process.exitCode = missed.length > 0 ? 1 : 0;
