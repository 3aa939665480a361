// `flect mcp`, with the official client.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { HABITS } from "../support/apps.mjs";
import { enableControl, openControlled } from "../support/cli.mjs";
import { openFlect, shareOf } from "../support/flect.mjs";
import { FLECT } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";

test("the official client builds, breaks, diagnoses and repairs an app", async (context) => {
  const flect = await openFlect(context, "chromium", { model: null });
  const client = new Client({ name: "Test agent", version: "1" });
  await client.connect(new StdioClientTransport({ command: FLECT, args: ["mcp"], env: flect.environment }));
  context.after(() => client.close());
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["flect_inspect", "flect_command", "flect_wait", "flect_logs"],
  );
  assert(Buffer.byteLength(JSON.stringify(tools)) < 11_000);
  const check = new AjvJsonSchemaValidator().getValidator(tools[1].inputSchema);
  for (const command of [{ type: "control.enable" }, { type: "file.list", colour: "red" }, { type: "file.read" }])
    assert.equal(check({ command }).valid, false);

  async function use(name, input, { fails = false } = {}) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    assert.equal(isError, fails, content[0].text);
    assert.deepEqual(JSON.parse(content[0].text), structuredContent);
    return structuredContent;
  }
  function run(command, options) {
    assert(check({ command }).valid);
    return use("flect_command", { command }, options);
  }
  const edit = (revision, change, options) =>
    run({ type: "file.edit", revision, summary: "Habits", edits: [{ path: "src/App.tsx", ...change }] }, options);

  assert.equal((await use("flect_inspect", {}, { fails: true })).error.code, "unavailable");
  await enableControl(flect);
  assert.deepEqual(await use("flect_inspect", { fields: ["revision"] }), { revision: 0 });
  assert.equal((await edit(0, { content: HABITS })).status, "live");
  await run({ type: "action.invoke", id: "New habit", value: "Walk", key: "Enter" });

  assert.equal((await edit(1, { old: "habits.map", new: "habit.map" }, { fails: true })).status, "broken");
  const { diagnostics, showing } = await run({ type: "diagnostics.read" });
  const [{ path, line, message }] = diagnostics;
  assert.deepEqual([showing, message], [1, "ReferenceError: habit is not defined"]);
  assert.match((await run({ type: "file.read", path, from: line, to: line })).content, /habit\.map/);
  const { status, sequence } = await edit(2, { old: "habit.map", new: "habits.map" });
  assert.equal(status, "live");
  const { content } = await client.callTool({
    name: "flect_command",
    arguments: { command: { type: "canvas.screenshot" } },
  });
  assert.deepEqual([content[1].type, content[1].mimeType], ["image", "image/png"]);
  assert(shareOf(Buffer.from(content[1].data, "base64"), [0xe8, 0x59, 0x0c]) > 0.004);

  const snapshot = await client.callTool({
    name: "flect_command",
    arguments: { command: { type: "canvas.snapshot" } },
  });
  const [head, ...lines] = snapshot.content[0].text.split("\n");
  assert.deepEqual([JSON.parse(head).revision, snapshot.structuredContent], [3, undefined]);
  assert.match(lines[0], /^main \w+ src\/App\.tsx:9 in src\/main\.tsx:\d+$/);
  assert.match(lines[1], /^ heading \w+ "Habits" :10$/);
  assert.match(lines.join("\n"), /^ +textbox \w+ "New habit" :12$/m);

  const malformed = await use("flect_command", { command: { type: "file.read", path: 7 } }, { fails: true });
  assert.match(malformed.error.message, /^command\.path/);
  const stale = await use("flect_command", { command: { type: "history.undo" }, expectedSequence: 1 }, { fails: true });
  assert.equal(stale.error.code, "conflict");
  assert.equal((await use("flect_wait", { timeoutSeconds: 0 })).timedOut, true);
  const waited = use("flect_wait", { after: sequence });
  await flect.click("Undo");
  const { event, state } = await waited;
  assert.deepEqual([event.type, state.revision], ["revision", 4]);
  const { records } = await use("flect_logs", { role: "outside", limit: 50 });
  assert.deepEqual([...new Set(records.map(({ client }) => client))], ["Test agent"]);

  await flect.reopen();
  await enableControl(flect);
  assert.equal((await use("flect_inspect", {})).revision, 4);

  await flect.send("workspace.create", { starter: "tasks" });
  assert.match((await edit(1, { content: HABITS }, { fails: true })).error.message, /^workspaceId: /);
  const create = { command: { type: "workspace.create", name: "Once" }, commandId: "once" };
  assert.deepEqual(await use("flect_command", create), await use("flect_command", create));
  assert.equal((await edit(0, { content: HABITS })).status, "live");

  const far = `export default () => <main style={{ marginTop: 2000 }}><nav><button disabled>Far</button>
    <a href="#" style={{ position: "fixed", top: 0 }}>Near</a></nav><h1>Last</h1></main>;`;
  await edit(1, { content: far });
  const long = await client.callTool({ name: "flect_command", arguments: { command: { type: "canvas.snapshot" } } });
  assert.match(
    long.content[0].text,
    /^main \w+ \[offscreen\] .*\n navigation \w+ :1\n.*"Far" \[disabled\] .*\n.*"Near" \[onscreen\] .*\n.*"Last" :2$/m,
  );
});

test("it exits when stdin closes, even in the middle of a wait", async (context) => {
  const { flect } = await openControlled(context, "chromium");
  const serve = () => spawn(FLECT, ["mcp"], { env: flect.environment });
  const unused = serve();
  unused.stdin.end();
  assert.deepEqual(await once(unused, "exit"), [0, null]);

  const server = serve();
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "Leaver", version: "1" } };
  const messages = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name: "flect_wait", arguments: { timeoutSeconds: 100_000 } } },
  ];
  for (const message of messages) server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const waiting = async () => (await flect.send("control.status")).clients[0].waiting;
  await eventually(async () => assert.equal(await waiting(), 1));
  server.stdin.end();
  assert.deepEqual(await once(server, "exit"), [0, null]);
  await eventually(async () => assert.equal(await waiting(), 0));
});
