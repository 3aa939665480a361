// Takes times against this process's clock, and reports them.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { temporaryFolder } from "../support/flect.mjs";
import { FLECT } from "../support/processes.mjs";

export const STARTS = Number(process.env.STARTS ?? 5);
export const ROUNDS = Number(process.env.ROUNDS ?? 20);
/** `SCALE` shrinks or enlarges every size that is not an argument. */
export const scaled = (size) => Math.ceil(size * Number(process.env.SCALE ?? 1));
export const counted = (number) => number.toLocaleString("en");

export const now = () => performance.timeOrigin + performance.now();

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export const median = (values) => percentile(values, 0.5);

export async function repeat(count, sample) {
  const samples = [];
  for (let round = 0; round < count; round++) samples.push(await sample(round));
  return samples;
}

/** Turns rounds of several figures into one list for each figure. */
export const columns = (rounds) => rounds[0].map((_, index) => rounds.map((round) => round[index]));

/** Returns how long `work` took, and its result. */
export async function timed(work) {
  const began = now();
  const result = await work();
  return [now() - began, result];
}

const QUIET = { forMs: 250, idleShare: 0.85, tries: 120 };

/** Waits until the machine has nothing else to do. A browser goes on drawing a new window for a second or two. */
export async function untilQuiet() {
  const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  for (let tries = 0; tries < QUIET.tries; tries++) {
    const before = idleMs();
    const [ms] = await timed(() => delay(QUIET.forMs));
    if (idleMs() - before >= ms * QUIET.idleShare) return;
  }
  assert.fail("The machine is busy. Stop what else is running.");
}

/** How far ahead a frame's clock is, from the quickest of several round trips. */
export async function clockOffset(frame) {
  const trips = [];
  for (let trip = 0; trip < 15; trip++) {
    const sent = now();
    const theirs = await frame.evaluate(() => performance.timeOrigin + performance.now());
    const back = now();
    trips.push({ took: back - sent, offset: theirs - (sent + back) / 2 });
  }
  return trips.toSorted((a, b) => a.took - b.took)[0].offset;
}

/** Runs in a page. `window.seen` resolves with the time at which `condition` first holds after a change to the DOM. */
function watch(condition) {
  const holds = new Function(`const title = document.getElementById("title-0"); return title && (${condition});`);
  window.seen = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!holds()) return;
      observer.disconnect();
      resolve(performance.timeOrigin + performance.now());
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  });
}

export const watching = (condition) => `(${watch})(${JSON.stringify(condition)})`;

export const spread = (values, digits = 0, unit = "ms") =>
  `${median(values).toFixed(digits)} ${unit} (${percentile(values, 0.95).toFixed(digits)})`;

/** Prints a table. Each row has one more value than `head`: whether it holds. Returns a line for each that does not. */
export function report(head, rows) {
  const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.slice(0, head.length).join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
  return rows.filter((row) => row[head.length] === false).map(([what]) => `${head[0]}: ${what}`);
}

/** A row that sets our samples beside another's, with the ratio of their medians and its limit. */
export function beside(what, [ours, theirs], limit, show = spread) {
  const ratio = median(ours) / median(theirs);
  return [what, show(ours), show(theirs), ratio.toFixed(2), limit, ratio <= limit];
}

/** Each run's time from its start until it has exited. Node takes longer to start a program than Flect takes to run. */
export async function timeProgram(words, env) {
  const command = [FLECT, ...words].map((word) => JSON.stringify(word)).join(" ");
  const output = join(temporaryFolder(), "times.json");
  const flags = ["--shell=none", "--warmup=2", `--runs=${ROUNDS}`, `--export-json=${output}`];
  await promisify(execFile)("hyperfine", [...flags, command], { env: { ...env, PATH: process.env.PATH } });
  return JSON.parse(readFileSync(output)).results[0].times.map((seconds) => seconds * 1000);
}

/** The percentage of a core that these processes use over a while, from Linux's scheduler. */
export async function busyPercent(pids, ms) {
  const threads = () => pids.flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`));
  const ran = () => threads().map((path) => [path, Number.parseInt(readFileSync(`${path}/schedstat`, "utf8"), 10)]);
  const before = new Map(ran());
  await delay(ms);
  return ran().reduce((sum, [path, ns]) => sum + ns - (before.get(path) ?? 0), 0) / 1e4 / ms;
}
