// Times the agent's side: an edit to its confirmed result, the canvas's heap over many edits, and Stop.
import assert from "node:assert/strict";
import { edit } from "../support/apps.mjs";
import { resultIn } from "../support/flect.mjs";
import { gate } from "../support/waiting.mjs";
import { median, now, repeat, report, untilQuiet } from "./measure.mjs";
import { makeApp, withFlect } from "./running.mjs";

const CYCLES = 50;
const STOPS = 20;

async function timeCycles(flect, model, first, count) {
  const times = [];
  const finished = gate();
  let sent;
  const step = (cycle) => (request) => {
    if (cycle > first) {
      times.push(now() - sent);
      assert.equal(resultIn(request).status, "live");
    }
    sent = now();
    if (cycle < first + count)
      return edit("Cycled", { path: "src/cards/Card0.tsx", old: `>marker-${cycle}<`, new: `>marker-${cycle + 1}<` });
    finished.open();
    return { say: "Done." };
  };
  model.script(...Array.from({ length: count + 1 }, (_, index) => step(first + index)));
  await flect.send("conversation.send", { text: `Cycle from ${first}` });
  await finished;
  await flect.turnEnds(`Cycle from ${first}`);
  return times;
}

/** Runs in the shell: from the click until the button has gone. */
function pressStop() {
  const button = document.querySelector('button[aria-label="Stop"]');
  const began = performance.now();
  button.click();
  return new Promise((resolve) => {
    new MutationObserver(() => button.isConnected || resolve(performance.now() - began)).observe(document, {
      subtree: true,
      childList: true,
    });
  });
}

async function timeStop(flect, model, round) {
  model.script({ hold: gate(), say: `Streaming ${round}.` });
  await flect.send("conversation.send", { text: "Go on" });
  await flect.railSays(new RegExp(`Streaming ${round}\\.`));
  const began = now();
  const [shown, hungUp] = await Promise.all([
    flect.host.run(pressStop),
    model.requests.at(-1).closed.then(() => now() - began),
  ]);
  return Math.max(shown, hungUp);
}

export function measureAgent(browser) {
  return withFlect(browser, { app: makeApp(30) }, async ({ flect, model }) => {
    const { page } = flect.host;
    const tools = await page.context().newCDPSession(page.frames()[1]);
    const heapMiB = async () => {
      await tools.send("HeapProfiler.collectGarbage");
      return (await tools.send("Runtime.getHeapUsage")).usedSize / 2 ** 20;
    };
    const before = await heapMiB();
    await untilQuiet();
    const cycles = await timeCycles(flect, model, 0, CYCLES);
    const growth = (await heapMiB()) - before;
    const stops = await repeat(STOPS, (round) => timeStop(flect, model, round));
    const ms = (value) => `${value.toFixed(0)} ms`;
    const [first, last] = [median(cycles.slice(0, 10)), median(cycles.slice(-10))];
    const spread = (times) => `${ms(median(times))}, ${ms(Math.max(...times))}`;
    return report(
      ["The agent, 30 components", "Flect", "Limit"],
      [
        [
          `Edit to its confirmed result: median, worst of ${CYCLES}`,
          spread(cycles),
          "150 ms",
          Math.max(...cycles) <= 150,
        ],
        [
          "The same: median of the first ten, of the last ten",
          `${ms(first)}, ${ms(last)}`,
          "1.2 × the first",
          last <= first * 1.2,
        ],
        [`Growth of the canvas's heap over the ${CYCLES}`, `${growth.toFixed(2)} MiB`, "4 MiB", growth < 4],
        [`Stop: median, worst of ${STOPS}`, spread(stops), "100 ms", Math.max(...stops) <= 100],
      ],
    );
  });
}
