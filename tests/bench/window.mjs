// The window beside an empty one with two webviews. Both are seen only through the X server and /proc.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { temporaryFolder } from "../support/flect.mjs";
import { bareEnvironment, FLECT, ROOT, start } from "../support/processes.mjs";
import { startDisplay } from "../support/window.mjs";
import { beside, busyPercent, columns, now, repeat, report, STARTS, spread } from "./measure.mjs";
import { installPeer, withFlect } from "./running.mjs";

const EMPTY = process.env.EMPTY_WINDOW_EXECUTABLE ?? join(ROOT, "target/debug/examples/empty_window");
const LIMIT = 1.25;
const POLL_MS = 10;
const PATIENCE_MS = 30_000;
const SETTLE_MS = 3000;
const IDLE_MS = 5000;
/** GTK stops the caret's blinking ten seconds after the last key. */
const BLINK_MS = 10_000;
/** X's codes for these keys. */
const [A, SHIFT, LEFT] = [38, 50, 113];
/** A column of the screen that crosses the composer, and one that crosses the canvas. */
const [COMPOSER_X, CANVAS_X] = [1200, 500];

async function connectScreen(display) {
  const x11 = createRequire(import.meta.url)(installPeer("x11", "4.2.2"));
  const { client, screen } = await promisify(x11.createClient)({ display });
  const ask = (name, ...args) => promisify(client[name]).apply(client, args);
  const input = await ask("require", "xtest");
  const press = (...keys) => {
    for (const key of keys) input.FakeInput(input.KeyPress, key, 0, 0, 0, 0);
    for (const key of keys.toReversed()) input.FakeInput(input.KeyRelease, key, 0, 0, 0, 0);
  };
  return {
    /** Types a letter and selects it. Only once a field has taken both does X's selection have an owner. */
    async takesKeys() {
      if (await ask("GetSelectionOwner", client.atoms.PRIMARY)) return true;
      press(A);
      press(SHIFT, LEFT);
      return false;
    },
    async isDrawnAt(x) {
      const { data } = await ask("GetImage", 2, screen[0].root, x, 150, 1, 700, 0xffffff);
      return data.some((byte, index) => byte !== data[index % 4]);
    },
    // The server may go before the connection has.
    close: () => client.on("error", () => {}).terminate(),
  };
}

async function until(holds) {
  const deadline = now() + PATIENCE_MS;
  while (!(await holds())) {
    assert(now() < deadline, `The window never came to ${holds}`);
    await delay(POLL_MS);
  }
}

/** The program was started as a session of its own, which all that it starts shares. */
const processesOf = ({ pid }, ...filter) =>
  execFileSync("pgrep", ["-s", pid, ...filter], { encoding: "utf8" })
    .trim()
    .split("\n");
const pssMiB = (pid) => readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss: +(\d+)/m)[1] / 1024;

/** Returns the time until its field has taken a key and is drawn, and until its app is too. Then what `read` finds. */
async function launch(screen, [executable, args, env], read) {
  const began = now();
  const program = start(executable, args, { env, detached: true });
  try {
    await until(() => screen.takesKeys());
    await until(() => screen.isDrawnAt(COMPOSER_X));
    const ms = now() - began;
    await until(() => screen.isDrawnAt(CANVAS_X));
    const appMs = now() - began;
    await delay(SETTLE_MS);
    assert.equal(processesOf(program, "WebKitWebProces").length, 2);
    return [ms, appMs, await read(processesOf(program))];
  } finally {
    process.kill(-program.pid, "SIGKILL");
    await program.exited;
    await until(async () => !(await screen.takesKeys()));
  }
}

/** Returns the variables of a Flect that last had a starter open. */
const withStarter = (browser) =>
  withFlect(browser, {}, async ({ flect, cli }) => {
    await flect.send("workspace.create", { starter: "expenses" });
    await flect.phaseIs("live");
    return bareEnvironment(cli.environment.HOME);
  });

export async function measureWindow(browser) {
  const homes = [await withStarter(browser), await bareEnvironment(temporaryFolder())];
  const display = await startDisplay();
  let screen;
  try {
    screen = await connectScreen(display.environment.DISPLAY);
    const [ours, theirs] = homes.map((home) => ({ ...display.environment, ...home }));
    const both = async (read) =>
      columns([await launch(screen, [FLECT, ["app"], ours], read), await launch(screen, [EMPTY, [], theirs], read)]);
    // The first launch of each fills its caches, and its time is left out.
    const [, , idle] = await both((pids) => delay(BLINK_MS).then(() => busyPercent(pids, IDLE_MS)));
    const rounds = await repeat(STARTS, () => both((pids) => pids.map(pssMiB).reduce((sum, size) => sum + size)));
    const [times, appTimes, memory] = columns(rounds).map(columns);
    return report(
      ["The window, with a starter open", "Flect", "An empty window", "Ratio", "Limit"],
      [
        beside("Launch to a usable composer", times, LIMIT),
        ["Launch to the app", ...appTimes.map((samples) => spread(samples)), "", ""],
        beside("Memory of all its processes (PSS)", memory, LIMIT, (sizes) => spread(sizes, 0, "MiB")),
        ["Idle, as a share of a core", ...idle.map((busy) => `${busy.toFixed(2)}%`), "", "0.5%", idle[0] < 0.5],
      ],
    );
  } finally {
    screen?.close();
    await display.stop();
  }
}
