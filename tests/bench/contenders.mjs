// Starts Flect or Vite on an app, in the same browser, and times the same things for each.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { bareEnvironment, FLECT, start } from "../support/processes.mjs";
import { beside, clockOffset, now, repeat, untilQuiet, watching } from "./measure.mjs";

/** Long enough for both to have finished with the last save, and for no watcher to merge two. */
const BETWEEN_SAVES_MS = 400;

export const [START, REOPEN] = ["Start to render", "Reopen to render"];

export const flect = {
  name: "Flect",
  forget: (app) => rmSync(`${app}-home`, { recursive: true, force: true }),
  async prepare(app) {
    const env = { ...(await bareEnvironment(join(app, ".."))), FLECT_HOME: `${app}-home` };
    return () => start(FLECT, ["serve", app], { env });
  },
  isCanvas: (frame) => frame.url().includes(".localhost"),
};

export const vite = {
  name: "Vite",
  forget: (app) => rmSync(join(app, "node_modules/.vite"), { recursive: true, force: true }),
  prepare: (app) => () =>
    start(process.execPath, [join(app, "node_modules/vite/bin/vite.js"), "--host", "127.0.0.1"], { cwd: app }),
  isCanvas: (frame) => frame.url().startsWith("http"),
};

async function urlOf(server) {
  for (;;) {
    const url = stripVTControlCharacters(server.output).match(/http:\/\/127\.0\.0\.1:\d+\/\S*/)?.[0];
    if (url) return url;
    if (await Promise.race([server.exited.then(() => true), delay(1)])) throw new Error(server.output);
  }
}

/** From starting the process until the app is in the page with its Tailwind classes applied. */
export async function open(contender, app, browser) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(watching('getComputedStyle(title).marginTop === "1px"'));
  const launch = await contender.prepare(app);
  await untilQuiet();
  const began = now();
  const server = launch();
  const [frame] = await Promise.all([
    page.waitForEvent("framenavigated", { predicate: contender.isCanvas, timeout: 0 }),
    urlOf(server).then((url) => page.goto(url, { waitUntil: "commit", timeout: 0 })),
  ]);
  const seen = await frame.evaluate(() => window.seen);
  await untilQuiet();
  const offset = await clockOffset(frame);
  const close = () => Promise.all([page.close(), server.stop()]);
  return { app, frame, offset, server, close, startMs: seen - offset - began };
}

/** Opens the app for each of `starts`, which names the samples that it adds to, and then times saves to `component`. */
export async function timeUse(contender, app, browser, { starts, component, saves }) {
  const samples = {};
  let opened;
  try {
    for (const name of starts) {
      await opened?.close();
      if (name === START) contender.forget(app);
      opened = await open(contender, app, browser);
      samples[name] = [...(samples[name] ?? []), opened.startMs];
    }
    return { ...samples, ...(await timeSaves(opened, component, saves)) };
  } finally {
    await opened?.close();
  }
}

/** Each gives the file, the change to it, and what then holds in the page. `component` draws the title. */
const saves = (component) => ({
  text: (round) => [component, /marker-\d+/, `marker-${round}`, `title.textContent === "marker-${round}"`],
  "new Tailwind class": (round) => [
    component,
    /mt-\[\d+px\]/,
    `mt-[${round}px]`,
    `getComputedStyle(title).marginTop === "${round}px"`,
  ],
  CSS: (round) => [
    "src/index.css",
    /--probe: \d+/,
    `--probe: ${round}`,
    `getComputedStyle(title).getPropertyValue("--probe") === "${round}"`,
  ],
});

/** From just before the write until the page computes the change. */
async function timeSave({ app, frame, offset }, [path, from, to, condition]) {
  const text = readFileSync(join(app, path), "utf8").replace(from, to);
  await frame.evaluate(watching(condition));
  await delay(BETWEEN_SAVES_MS);
  const began = now();
  writeFileSync(join(app, path), text);
  return (await frame.evaluate(() => window.seen)) - offset - began;
}

const residentMiB = ({ server }) => Number(execFileSync("ps", ["-o", "rss=", "-p", server.pid])) / 1024;

/** Returns the samples of each kind of save, and then the server's memory. */
async function timeSaves(opened, component, rounds) {
  const samples = {};
  for (const [kind, save] of Object.entries(saves(component)))
    samples[`Save to page: ${kind}`] = await repeat(rounds, (round) => timeSave(opened, save(round + 2)));
  return { ...samples, "Server memory": [residentMiB(opened)] };
}

/** The most that each may be, as a share of Vite's. Any other is a half. */
const LIMITS = { [REOPEN]: 0.33, "Server memory": 0.4 };
const SHOW = { "Server memory": ([memory]) => `${memory.toFixed(0)} MiB` };

/** A row for each thing that both have samples of. */
export const rowsOf = (ours, theirs) =>
  Object.keys(ours).map((name) => beside(name, [ours[name], theirs[name]], LIMITS[name] ?? 0.5, SHOW[name]));
