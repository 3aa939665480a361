// Times local control: one `inspect` by each way in, and how soon a waiting client learns that its access has ended.
import assert from "node:assert/strict";
import { eventually } from "../support/waiting.mjs";
import { median, now, ROUNDS, repeat, report, STARTS, spread, timed, timeProgram, untilQuiet } from "./measure.mjs";
import { makeApp, withFlect } from "./running.mjs";

const within = (what, times, limit) => [what, spread(times, 1), `${limit} ms`, median(times) <= limit];

async function timeInspects({ cli, mcp }) {
  await untilQuiet();
  const start = await timeProgram(["--version"], cli.environment);
  const inspect = await timeProgram(["inspect"], cli.environment);
  const beyond = inspect.map((ms) => ms - median(start));
  const read = (send) =>
    repeat(ROUNDS * 5, async () => {
      const [ms, { revision }] = await timed(send);
      assert.equal(revision, 1);
      return ms;
    });
  return [
    ["`flect --version`", spread(start, 1), ""],
    within("`flect inspect`", inspect, 10),
    within("`flect inspect`, beyond `flect --version`", beyond, 10),
    within("A read over HTTP, on a new connection", await read(() => cli.fetch("~")), 2),
    within("A read over MCP", await read(async () => (await mcp("flect_inspect")).structuredContent), 2),
  ];
}

/** From just before `end` until a waiting `flect watch` has exited with `code`. */
async function timeFailure({ flect, cli }, code, end) {
  const failed = cli.refused("watch", code).then(now);
  await eventually(async () => assert.equal((await flect.send("control.status")).clients[0].waiting, 1));
  const began = now();
  const [ended] = await Promise.all([failed, end()]);
  return ended - began;
}

export async function measureControl(browser) {
  const open = (work) => withFlect(browser, { app: makeApp(30) }, work);
  const failures = (code, end) => repeat(STARTS, () => open((it) => timeFailure(it, code, () => end(it))));
  const disabled = await failures("unauthorized", ({ flect }) => flect.send("control.disable"));
  const killed = await failures("unavailable", ({ server }) => server.stop("SIGKILL"));
  return report(
    ["Local control", "Flect", "Limit"],
    [
      ...(await open(timeInspects)),
      within("A waiting client fails after Disable", disabled, 1000),
      within("A waiting client fails after a kill", killed, 1000),
    ],
  );
}
