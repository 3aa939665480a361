// A running Flect to measure, the ways into it, and the peers that only one part needs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { openTab } from "../support/chromium.mjs";
import { CommandLine } from "../support/cli.mjs";
import { Driver, temporaryFolder } from "../support/flect.mjs";
import { AFTER_TEXT } from "../support/model/reply.mjs";
import { startModel } from "../support/model-server.mjs";
import { bareEnvironment, FLECT, start } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { openInWindow } from "../support/window.mjs";

export const seed = process.env.SEED ?? String(1 + Math.floor(Math.random() * 1e6));

/** Returns the folder of a new app with that many components. */
export function makeApp(size) {
  const app = join(temporaryFolder(), "app");
  execFileSync(process.execPath, [new URL("make-app.mjs", import.meta.url).pathname, app, size, seed]);
  return app;
}

/** Returns the package's folder. */
export function installPeer(name, version) {
  const folder = temporaryFolder();
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--silent"];
  execFileSync("npm", ["install", "--prefix", folder, ...flags, `${name}@${version}`]);
  return join(folder, "node_modules", name);
}

/** Returns a function that calls one of the server's tools. */
export async function connectMcp({ after }, server) {
  const client = new Client({ name: "Benchmark", version: "1" });
  await client.connect(new StdioClientTransport(server));
  after(() => client.close());
  return async (name, input = {}) => {
    const result = await client.callTool({ name, arguments: input });
    assert(!result.isError, result.content[0].text);
    return result;
  };
}

/** In place of a browser. */
export const WINDOW = Symbol("the window");

async function openShell(browser, environment, args, after) {
  if (browser === WINDOW) {
    const host = await openInWindow({ environment, args });
    after(host.kill);
    return { host, server: host.process };
  }
  const server = start(FLECT, ["serve", ...args], { env: environment });
  after(server.stop);
  const host = await openTab(browser, await server.firstLine);
  after(() => host.page.close());
  return { host, server };
}

/**
 * Runs `work` on Flect with a new data folder, a scripted model and local control. Without `app`, its workspace is
 * empty. What is given to `after` runs at the end.
 */
export async function withFlect(browser, { app, environment }, work) {
  const model = await startModel();
  const env = { ...(await bareEnvironment(temporaryFolder())), ...model.env, ...environment };
  const closers = [model.close];
  const after = (close) => closers.push(close);
  try {
    const { host, server } = await openShell(browser, env, app ? [app] : [], after);
    const flect = new Driver(host);
    await eventually(() => flect.phaseIs(app ? "live" : "empty"));
    await eventually(async () => assert.equal((await flect.state()).model.searching, false));
    await flect.send("control.enable");
    const mcp = await connectMcp({ after }, { command: FLECT, args: ["mcp"], env });
    return await work({ flect, server, model, mcp, after, cli: new CommandLine(env) });
  } finally {
    for (const close of closers.toReversed()) await close();
  }
}

/** A step for the scripted model, which sends these deltas of a chat completion with a pause after each. */
export function slowly(deltas, pauseMs, reason) {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  return {
    frames: [...deltas.flatMap((delta) => [chunk(delta), AFTER_TEXT]), chunk({}, reason), "[DONE]"],
    get hold() {
      return delay(pauseMs);
    },
  };
}
