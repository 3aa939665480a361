// Times local control: one `inspect` by each way in, and how soon a waiting client learns that its access has ended.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { notesApp } from "../support/apps.mjs";
import { openTab } from "../support/chromium.mjs";
import { CommandLine } from "../support/cli.mjs";
import { Driver, temporaryFolder } from "../support/flect.mjs";
import { bareEnvironment, FLECT, start, writeFiles } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { median, now, percentile, table } from "./measure.mjs";

export async function withFlect(browser, work) {
  const scratch = temporaryFolder();
  const env = await bareEnvironment(scratch);
  writeFiles(join(scratch, "app"), notesApp());
  const server = start(FLECT, ["serve", join(scratch, "app")], { env });
  try {
    const flect = new Driver(await openTab(browser, await server.firstLine));
    await eventually(() => flect.phaseIs("live"));
    await flect.send("control.enable");
    const result = await work({ flect, server, cli: new CommandLine(env) });
    await flect.host.page.close();
    return result;
  } finally {
    await server.stop();
  }
}

export async function repeat(count, sample) {
  const samples = [];
  for (let round = 0; round < count; round++) samples.push(await sample());
  return samples;
}

async function timeInspects({ cli }, rounds) {
  const client = new Client({ name: "Benchmark", version: "1" });
  await client.connect(new StdioClientTransport({ command: FLECT, args: ["mcp"], env: cli.environment }));
  const ways = {
    "inspect: command line, with its start": () => cli.run("inspect --json"),
    "inspect: HTTP, on a new connection": () => cli.fetch("~"),
    "inspect: MCP": async () => (await client.callTool({ name: "flect_inspect", arguments: {} })).structuredContent,
  };
  const samples = {};
  for (const [name, inspect] of Object.entries(ways)) {
    samples[name] = await repeat(rounds, async () => {
      const began = now();
      assert.equal((await inspect()).revision, 1);
      return now() - began;
    });
  }
  await client.close();
  return samples;
}

/** From just before `end` until a waiting `flect watch` has exited with `code`. */
async function timeFailure({ flect, cli }, code, end) {
  const failed = cli.refused("watch", code).then(now);
  await eventually(async () => assert.equal((await flect.send("control.status")).clients[0].waiting, 1));
  const began = now();
  const [ended] = await Promise.all([failed, end()]);
  return ended - began;
}

/** Prints its table. */
export async function measureControl(browser, rounds, starts) {
  const failures = (code, end) =>
    repeat(starts, () => withFlect(browser, (it) => timeFailure(it, code, () => end(it))));
  const samples = {
    ...(await withFlect(browser, (it) => timeInspects(it, rounds))),
    "A waiting client fails: after disable": await failures("unauthorized", ({ flect }) =>
      flect.send("control.disable"),
    ),
    "A waiting client fails: after a kill": await failures("unavailable", ({ server }) => server.stop("SIGKILL")),
  };
  const row = ([name, times]) => [name, `${median(times).toFixed(1)} ms (${percentile(times, 0.95).toFixed(1)})`];
  console.log(`\n${table(["Local control: median (p95)", "Flect"], Object.entries(samples).map(row))}`);
}
