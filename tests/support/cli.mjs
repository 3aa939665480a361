// The `flect` command as another program runs it, and local control as the person enables it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { decode } from "@toon-format/toon";
import { openFlect, temporaryFolder } from "./flect.mjs";
import { bareEnvironment, FLECT } from "./processes.mjs";
import { eventually } from "./waiting.mjs";

/** Every command line that has been run. */
export const linesRun = [];

export class CommandLine {
  constructor(environment) {
    this.environment = environment;
  }

  /** `words` is a list, or a line without quoting. */
  async raw(words, { stdin = "", cwd = this.environment.HOME, executable = FLECT } = {}) {
    const args = Array.isArray(words) ? words.map(String) : words.split(" ").filter(Boolean);
    linesRun.push(args.filter((word) => !word.startsWith("--")).join(" "));
    const child = spawn(executable, args, { env: this.environment, cwd });
    child.stdin.on("error", () => {});
    child.stdin.end(typeof stdin === "string" || Buffer.isBuffer(stdin) ? stdin : JSON.stringify(stdin));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    assert.equal(stderr, "");
    return { code, stdout, json: args.includes("--json") };
  }

  /** The result, as the reference decoder reads it. */
  async run(words, { code: expected = 0, ...options } = {}) {
    const { code, stdout, json } = await this.raw(words, options);
    assert.equal(code, expected, `flect ${words}\n${stdout}`);
    return json ? JSON.parse(stdout) : decode(stdout);
  }

  /** For a command that changes nothing: TOON and JSON must hold the same value. */
  async read(words, options) {
    const args = Array.isArray(words) ? words : words.split(" ").filter(Boolean);
    return eventually(async () => {
      const value = await this.run(args, options);
      assert.deepEqual(value, await this.run([...args, "--json"], options));
      return value;
    }, 3000);
  }

  /** Returns the error's message. */
  async refused(words, errorCode, options) {
    const report = await this.run(words, { code: 1, ...options });
    assert.deepEqual([Object.keys(report), report.error.code], [["error", "help"], errorCode], JSON.stringify(report));
    return report.error.message;
  }

  async edit(edits, options) {
    const { revision } = await this.run("inspect");
    return this.run(`file edit --revision ${revision} --stdin`, { stdin: { summary: "Edited", edits }, ...options });
  }

  get descriptorPath() {
    return join(this.environment.FLECT_CONTROL_STATE_DIR, "control.json");
  }

  get descriptor() {
    return JSON.parse(readFileSync(this.descriptorPath, "utf8"));
  }

  /** Returns once the response has begun. `~` in `path` is the open workspace's route. */
  async http(path, { body, headers, method = body ? "POST" : "GET", descriptor = this.descriptor } = {}) {
    const url = descriptor.url + path.replace("~", `/v1/workspaces/${descriptor.workspaceId}`);
    const all = Object.entries({ authorization: `Bearer ${descriptor.token}`, ...headers });
    const sent = request(url, { method, agent: false, headers: Object.fromEntries(all.filter(([, value]) => value)) });
    sent.end(typeof body === "string" ? body : JSON.stringify(body));
    const [response] = await once(sent, "response");
    return response;
  }

  async fetch(path, options) {
    const response = await this.http(path, options);
    return { status: response.statusCode, ...JSON.parse(await text(response)) };
  }

  envelope(command, more) {
    return { version: 1, commandId: crypto.randomUUID(), workspaceId: this.descriptor.workspaceId, command, ...more };
  }

  post(command, more) {
    return this.fetch("~/commands", { body: this.envelope(command, more) });
  }
}

/** With no Flect running. */
export const offlineCommandLine = async (more) =>
  new CommandLine({ ...(await bareEnvironment(temporaryFolder())), ...more });

export async function enableControl(flect) {
  await flect.click("Diagnostics");
  await flect.click("Enable local control");
  await eventually(async () => assert.equal((await flect.state()).control, true));
  await flect.click("Close");
}

/** Like `openFlect`, with local control on. */
export async function openControlled(context, host, options) {
  const flect = await openFlect(context, host, options);
  await enableControl(flect);
  return { flect, cli: new CommandLine(flect.environment) };
}
