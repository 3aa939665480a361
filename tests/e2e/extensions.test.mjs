// Portable extensions in QuickJS, and the person's MCP servers as tools of the agent.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { call, notesApp } from "../support/apps.mjs";
import { openControlled } from "../support/cli.mjs";
import { temporaryFolder } from "../support/flect.mjs";
import { listen } from "../support/hosting.mjs";
import { writeFiles } from "../support/processes.mjs";
import { answer, EVERYTHING } from "../support/services.mjs";

const ROLES = ["app", "shaper"];

function writeExtension(id, body, more = {}, folder = temporaryFolder()) {
  const bundle = `function main(input, broker) {\n${body}\n}\n`;
  const manifest = {
    format: 1,
    id,
    version: "1.0.0",
    description: "For a test.",
    input: "unknown",
    roles: ROLES,
    capabilities: [],
    limits: { timeMs: 100, memoryMib: 16 },
    digest: `sha256-${createHash("sha256").update(bundle).digest("base64")}`,
    provenance: { author: "The tests", source: "Here" },
    ...more,
  };
  const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  writeFiles(folder, { "extension.json": saved(JSON.stringify(manifest, null, 2)), "bundle.js": saved(bundle) });
  return folder;
}

async function install(flect, folder) {
  const { id } = (await flect.send("extension.install", { folder })).manifest;
  for (const role of ROLES) await flect.send("extension.enable", { id, role, enabled: true });
}

test("the example is off until the person turns it on, and then sums a table", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp() });
  await flect.click("Settings");
  await flect.click("Install an extension");
  await flect.click("Install the example");
  await flect.railSays(/tables\s+Off/);
  const input = JSON.stringify({ csv: 'team,cost\r\n"a, b",0.1\r\n"a, b",0.2\r\nc,5\r\n', groupBy: "team" });
  await cli.refused(["extensions", "call", "tables", "--input", input], "unauthorized");
  for (const role of ROLES) await flect.send("extension.enable", { id: "tables", role, enabled: true });
  assert.match(JSON.stringify(await cli.read("extensions list")), /tables/);
  assert.deepEqual((await cli.read("extensions describe tables")).enabled, ROLES);
  const { result } = await cli.run(["extensions", "call", "tables", "--input", input, "--json"]);
  assert.deepEqual([result["a, b"].columns.cost.sum, result.c.count], [0.3, 1]);
  const [found, called] = await flect.callTools(
    "Add it up",
    call("find_operations", { query: "sums" }),
    call("call_operation", { id: "extension:tables", input }),
  );
  assert.deepEqual([found.operations.map(({ id }) => id), called.result], [["extension:tables"], result]);
});

test("an extension that loops, hoards or overreaches is stopped, and three failures turn it off", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp(), model: null });
  const seen = [];
  const url = await listen(context, (request, response) => response.end(String(seen.push(request.url))));
  for (const [id, body, code, why] of [
    ["loops", "for (;;) try { for (;;); } catch {}", "timedOut", /stopped/],
    ["hoards", "return new Uint8Array(32 << 20).length;", "rejected", /16 MiB/],
    ["floods", "return 'x'.repeat(2 << 20);", "rejected", /1 MiB/],
    ["pries", `try { broker.read("${url}"); } catch {}`, "unauthorized", /manifest does not list/],
  ]) {
    await install(flect, writeExtension(id, body));
    for (let time = 0; time < 3; time++) assert.match(await cli.refused(["extensions", "call", id], code), why);
    assert.match(await cli.refused(["extensions", "call", id], "unauthorized"), /3 times in a row/);
  }
  assert.deepEqual([seen, (await flect.state()).requests], [[], []]);

  const { origin } = new URL(url);
  const fresh = `globalThis.runs = (globalThis.runs ?? 0) + 1; return [runs, typeof fetch, broker.read("${url}").text];`;
  await install(flect, writeExtension("reads", fresh, { capabilities: [origin] }));
  await Promise.all([cli.run("extensions call reads"), answer(flect, `read ${origin}`, "untilQuit")]);
  assert.deepEqual((await cli.run("extensions call reads --json")).result, [1, "undefined", "2"]);

  for (const [body, more, why] of [
    ["", { digest: "sha256-other" }, /digest/],
    ["", { limits: { timeMs: 101, memoryMib: 16 } }, /100 ms/],
    [`// ${"x".repeat(256 << 10)}`, {}, /256 KiB/],
  ])
    await assert.rejects(install(flect, writeExtension("refused", body, more)), why);
});

test("an update that asks for more waits for review; a pin holds; a fork is the person's own", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp(), model: null });
  const folder = writeExtension("counts", "return 1;");
  await install(flect, folder);
  const change = (change) => flect.send("extension.change", { id: "counts", change });
  const gives = async (expected) => assert.equal((await cli.run("extensions call counts")).result, expected);

  writeExtension("counts", "return 2;", {}, folder);
  await gives(1);
  await change("pin");
  await assert.rejects(change("update"), /pinned/);
  await change("unpin");
  await change("update");
  await gives(2);
  writeExtension("counts", "return 3;", { capabilities: ["tickets.close"] }, folder);
  await change("update");
  await gives(2);
  await flect.click("Settings");
  await flect.railSays(/counts\s+Update to review/);
  await change("acceptUpdate");
  await gives(3);

  await change("fork");
  await change("remove");
  await flect.reopen();
  const { extensions } = await flect.send("extension.list");
  assert.deepEqual(
    extensions.map(({ manifest, enabled }) => [manifest.id, enabled]),
    [["counts-fork-1", []]],
  );
});

test("a trusted extension is off until enabled, is by role, and gets none of Flect's variables", async (context) => {
  const environment = { HOST_SECRET: "hunter2" };
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp(), environment });
  await flect.send("connection.add", { name: "all", kind: "tools", address: EVERYTHING });
  const offered = () => JSON.stringify(flect.model.requests.at(-1).tools);
  await flect.callTools("Anything there?");
  assert.doesNotMatch(offered(), /find_operations/);

  await cli.run("trusted-extensions enable shaper");
  const asRole = (role) => call("call_operation", { id: "tool:all.get-env", input: "{}", role });
  const [found, variables] = await flect.callTools("Look", call("find_operations", { query: "sum" }), asRole("shaper"));
  assert(found.operations.some(({ id }) => id === "tool:all.get-sum"));
  assert.doesNotMatch(offered(), /get-sum/);
  assert.deepEqual(["HOME" in variables.result, "HOST_SECRET" in variables.result], [true, false]);
  assert.equal((await flect.callTools("Now for me", asRole("app")))[0].error.code, "unauthorized");
  const writing = flect.callTools(
    "Log",
    call("call_operation", { id: "tool:all.toggle-simulated-logging", role: "shaper" }),
  );
  await answer(flect, "write all.toggle-simulated-logging");
  assert.equal((await writing)[0].error.code, "unauthorized");

  await cli.run("extensions enable app");
  await cli.run("extensions disable shaper");
  assert.deepEqual((await flect.send("connection.list")).connections[0].roles, ["app"]);
  await cli.run("trusted-extensions disable app");
  assert.deepEqual((await flect.send("connection.list")).connections[0].roles, []);
});
