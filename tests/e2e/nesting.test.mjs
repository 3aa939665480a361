// Deeply nested input gets a refusal or an ordinary result, and Flect goes on answering.
// Scripts, style sheets and pages on their way to the canvas are in crates/compiler/tests/it/nesting.rs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { call } from "../support/apps.mjs";
import { tarball, zip } from "../support/archives.mjs";
import { openBoard } from "../support/board.mjs";
import { offlineCommandLine } from "../support/cli.mjs";
import { temporaryFolder } from "../support/flect.mjs";
import { exportTo, listen, serveGit } from "../support/hosting.mjs";
import { ROOT, writeFiles } from "../support/processes.mjs";
import { commitAll, git, openProject, pageShowing } from "../support/projects.mjs";
import { saveShare, shareOf } from "../support/shares.mjs";

const DEEP = 100_000;
const nest = (opening, core, closing, depth = DEEP) => opening.repeat(depth) + core + closing.repeat(depth);
const [LIST, OBJECT] = [nest("[", "", "]"), nest('{"a":', "1", "}")];
const TOO_DEEP = /recursion limit|too deep/;
const PAGE = pageShowing('"Standing"');

function saved(files) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  return folder;
}

/** A row is `[name, attempt, pattern]`. The pattern must match what the attempt returns or throws. */
async function tryEach(context, rows) {
  const flect = await openProject(context, PAGE, { model: {} });
  const { process: running } = flect.host;
  const ended = running.exited.then(() => null);
  for (const [name, attempt, pattern] of rows) {
    const attempted = attempt(flect, context).then(JSON.stringify, (error) => {
      if (typeof error.code !== "string" || /^(ERR_|internal)/.test(error.code)) throw error;
      return error.message;
    });
    const outcome = await Promise.race([attempted, ended]);
    assert(outcome !== null, `${name} ended Flect.\n${running.output}`);
    assert.match(outcome.slice(0, 2000), pattern, `${name}: ${outcome.slice(0, 500)}`);
  }
  assert(await Promise.race([flect.state(), ended]), running.output);
}

/** An export reads all that the canvas does, and then bundles and minifies it. */
const exported =
  (files, imports = "") =>
  async (flect) => {
    await flect.send("workspace.openFolder", { path: saved({ ...pageShowing("1", imports), ...files }) });
    return exportTo(flect, "site");
  };
const imported = (path, content, more) =>
  exported({ [path.split("?")[0]]: content, ...more }, `import it from "./${path}"; console.log(it);`);
const published =
  (name, manifest, script = "") =>
  (flect) => {
    flect.registry.publish(name, "1.0.0", tarball({ "package/package.json": manifest, "package/index.js": script }));
    return exported({}, `import "${name}";`)(flect);
  };
const DONE = /"path"/;
const DONE_OR_REFUSED = /"path"|Nothing was exported/;

function listedByRegistry(flect) {
  flect.registry.publish("listed", "1.0.0", { "index.js": "" }, { deprecated: JSON.parse(nest("[", "", "]", 1000)) });
  return exported({}, 'import "listed";')(flect);
}

test("an app's files", (context) =>
  tryEach(context, [
    ["JSON", imported("a.json", LIST), TOO_DEEP],
    ["YAML in brackets", imported("a.yaml", LIST), TOO_DEEP],
    ["YAML in blocks", imported("a.yaml", "- ".repeat(DEEP)), /Depth/],
    ["YAML by aliases", imported("a.yaml", `a: &a ${nest("[", "", "]", 50)}\nb: ${nest("[", "*a", "]", 50)}`), /Depth/],
    ["SVG", imported("a.svg?react", nest("<svg>", "", "</svg>", 10_000)), DONE],
    ["package.json", exported({ "package.json": OBJECT }), TOO_DEEP],
    ["npm's lock", exported({ "package-lock.json": nest('{"dependencies":', "{}", "}") }), TOO_DEEP],
    ["pnpm's lock", exported({ "pnpm-lock.yaml": LIST }), TOO_DEEP],
    ["a registry's answer", listedByRegistry, TOO_DEEP],
    ["tsconfig.json", exported({ "tsconfig.json": OBJECT }), DONE],
    [".gitignore", exported({ ".gitignore": nest("{a,", "b", "}", 50_000) }), DONE],
    ["a config that recurses", exported({ "vite.config.js": "const f = () => f() + 1; export default f();" }), DONE],
    ["a glob", exported({}, `import.meta.glob("./${nest("{a,", "b", "}", 1000)}");`), /glob/],
    [
      "an interface document",
      async (flect) => {
        await flect.send("workspace.openFolder", { path: saved({ "interface.json": OBJECT }) });
        return flect.send("check.run", { check: "build" });
      },
      TOO_DEEP,
    ],
  ]));

const connected = (document) => async (flect) => {
  const address = join(saved({ document }), "document");
  await flect.send("connection.add", { name: "deep", kind: "openApi", address, server: "http://127.0.0.1:1" });
  return flect.send("product.search", { query: "deep.read" });
};
const apiWith = (schema, components = {}) =>
  `{"openapi": "3.1.0", "components": ${JSON.stringify(components)}, "paths": {"/": {"get":
    {"operationId": "read", "parameters": [{"name": "a", "in": "query", "schema": ${schema}}]}}}}`;
const reference = (index) => ({ $ref: `#/components/schemas/${index}`, nullable: true });
const CHAIN = { schemas: Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [at, reference(at + 1)])) };

async function connectMcp(flect, context) {
  const address = await listen(context, async (request, response) => {
    const { id } = JSON.parse((await text(request)) || "{}");
    response.setHeader("content-type", "application/json");
    response.end(`{"jsonrpc": "2.0", "id": ${id}, "result": ${OBJECT}}`);
  });
  return flect.send("connection.add", { name: "tools", kind: "mcp", address });
}

async function callExtension(flect) {
  const bundle = "function main() { let it = []; for (let i = 0; i < 200; i++) it = [it]; return it; }";
  const example = JSON.parse(readFileSync(join(ROOT, "crates/capabilities/example/extension.json")));
  const manifest = { ...example, digest: `sha256-${createHash("sha256").update(bundle).digest("base64")}` };
  const folder = saved({ "extension.json": JSON.stringify(manifest), "bundle.js": bundle });
  await flect.send("extension.install", { folder });
  for (const role of example.roles) await flect.send("extension.enable", { id: example.id, role, enabled: true });
  return flect.send("extension.call", { id: example.id, input: {} }).catch((error) => error.message);
}

const opened = (files) => (flect) =>
  flect.send("workspace.openFolder", { path: join(saved({ "a.zip": zip(files) }), "a.zip") });
const shared = (entries) => (flect) => flect.send("share.openFile", { path: saveShare(entries()) });
const DATA = `{"format": "flect-data", "version": 1, "data": ${OBJECT}}`;

test("services, extensions, shares and commands", (context) =>
  tryEach(context, [
    ["a schema", connected(apiWith(nest('{"items":', "{}", "}"))), /deep\.read/],
    ["a chain of references", connected(apiWith(JSON.stringify(reference(0)), CHAIN)), /deep\.read/],
    [
      "types that multiply",
      connected(apiWith(nest(`{"type": ${JSON.stringify(Array(6).fill("array"))}, "items":`, "{}", "}", 15))),
      /deep\.read/,
    ],
    ["an OpenAPI document in YAML", connected(`openapi: ${LIST}`), TOO_DEEP],
    ["an MCP server's reply", connectMcp, /The MCP server failed/],
    ["an extension's result", callExtension, TOO_DEEP],
    ["a share's manifest", shared(() => shareOf(PAGE).with(0, ["manifest.json", OBJECT])), /was not opened/],
    ["a share's folders", shared(() => shareOf({ [`${"a/".repeat(200)}b`]: "" })), /too long/],
    ["imported data", (flect) => flect.send("data.import", { text: DATA }), /left as it is/],
    ["a search", (flect) => flect.send("file.search", { pattern: nest("(", "a", ")") }), /not a regular expression/],
  ]));

/** Gives what the model is told of its call. */
const fromModel = (step) => async (flect) => {
  await flect.send("conversation.new");
  const told = new Promise((resolve) =>
    flect.model.script(step, ({ messages }) => {
      resolve(messages.at(-1).text);
      return { say: "Done." };
    }),
  );
  await flect.send("conversation.send", { text: "Go deep" });
  const result = await told;
  assert.deepEqual((await flect.turnEnds("Go deep")).at(-1), { type: "reply", text: "Done." });
  return result;
};
const bash = (command) => fromModel(call("bash", { command }));
const NEAR = 5000;

const replied = (word, say) => async (flect) => {
  flect.model.script({ say });
  await flect.ask(`Say ${word.toLowerCase()}`);
  await flect.railSays(new RegExp(word));
  return "Shown";
};

test("a model's calls, scripts and replies", (context) =>
  tryEach(context, [
    ["arguments", fromModel(call("list_files", `{"path": ${LIST}}`)), TOO_DEEP],
    ["subshells", bash(nest("( ", "echo", " )", NEAR)), /exitCode\W+[12]/],
    ["arithmetic", bash(`echo $((${nest("(", "1", ")", NEAR)}))`), /exitCode\W+[12]/],
    ["a condition", bash(`[[ ${"! ".repeat(NEAR)} a ]]`), TOO_DEEP],
    ["a function", bash("f() { f; }; f"), /depth exceeded/],
    ["awk", bash(`awk 'BEGIN { print ${nest("(", "1", ")", NEAR)} }'`), TOO_DEEP],
    ["jq's input", bash(`echo '${nest("[", "", "]", NEAR)}' | jq .`), TOO_DEEP],
    ["jq's recursion", bash("jq -n 'def f: 1 + f; f'"), TOO_DEEP],
    ["quotes", replied("Innermost", `${">".repeat(DEEP)} Innermost`), /Shown/],
    ["links", replied("Linked", nest("[", "Linked", "](b)", 20_000)), /Shown/],
  ]));

test("stdin, MCP messages and a coding agent's output", async () => {
  const cli = await offlineCommandLine();
  assert.match(await cli.refused("file edit --revision 1 --stdin", "invalid", { stdin: LIST, code: 2 }), TOO_DEEP);

  const message = (id, method, params) => `{"jsonrpc": "2.0", "id": ${id}, "method": "${method}", "params": ${params}}`;
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const lines = [
    message(1, "initialize", JSON.stringify(hello)),
    message(2, "tools/call", `{"name": "flect_command", "arguments": ${OBJECT}}`),
    message(3, "ping", "{}"),
  ];
  const served = await cli.raw("mcp", { stdin: `${lines.join("\n")}\n` });
  assert.deepEqual([served.code, served.stdout.includes('"id":3,"result"')], [0, true], served.stdout);

  const script = `read line; yes '{"a":' | head -n ${DEEP} | tr -d '\\n'; echo`;
  const agents = [{ name: "deep", kind: "acp", program: "/bin/sh", program_args: ["-c", script] }];
  const board = await openBoard({ workflow: { agents } });
  await board.card("a", "deep member");
  assert.match(await board.refused("council start --card a", "unavailable"), /deep/);
});

/** Nine folders, each of which holds the next ten times. */
async function cloneMultiplied(flect, context) {
  const cwd = join(temporaryFolder(), "many.git");
  writeFiles(cwd, PAGE);
  commitAll(cwd);
  let tree = git(cwd, "rev-parse", "HEAD^{tree}");
  for (let level = 0; level < 9; level++) {
    const input = [..."0123456789"].map((name) => `040000 tree ${tree}\t${name}\n`).join("");
    tree = execFileSync("git", ["mktree"], { cwd, input, encoding: "utf8" }).trim();
  }
  git(cwd, "update-ref", "refs/heads/main", git(cwd, "commit-tree", tree, "-m", "Many"));
  return flect.send("workspace.openFolder", { path: `${await serveGit(context, join(cwd, ".."))}many.git` });
}

/** A few kilobytes that unpack to one large file. */
const fetchedLarge = (open) => async (flect, context) => {
  const cwd = join(temporaryFolder(), "large.git");
  writeFiles(cwd, { ...PAGE, "zeros.bin": Buffer.alloc(65 << 20) });
  commitAll(cwd);
  return open(flect, `${await serveGit(context, join(cwd, ".."))}large.git`, git(cwd, "rev-parse", "HEAD"));
};
const TOO_LARGE = /could not clone .*a file that is larger than the limit of 64 MiB/;

test("what reaches the bundler, Lightning CSS, the resolver or the scan of a folder", (context) => {
  const sum = `console.log(${"a + ".repeat(3000)}a);`;
  const brackets = nest("(", "a", ")", 1_000_000);
  const define = 'export default { define: { DEEP: "[".repeat(1e6) + "]".repeat(1e6) } };';
  const classic = { "index.html": '<script src="a.js"></script>', "a.js": `RegExp("${"\\x28".repeat(30_000)}");` };
  return tryEach(context, [
    ["a long sum", exported({}, sum), DONE_OR_REFUSED],
    ["a long sum in a worker", imported("a.js?worker", sum), DONE_OR_REFUSED],
    ["a chain of operators", exported({}, `console.log(${"!".repeat(900_000)}a);`), DONE_OR_REFUSED],
    ["a config's definition", exported({ "vite.config.js": define }, "console.log(DEEP);"), DONE_OR_REFUSED],
    ["a pattern in a classic script", exported(classic), DONE_OR_REFUSED],
    [
      "an import's conditions",
      imported("a.module.css", `@import "b.css" ${brackets};`, { "b.css": "" }),
      DONE_OR_REFUSED,
    ],
    ["a package's manifest", published("deep", `{"a": ${nest("[", "", "]", 1_000_000)}}`), DONE_OR_REFUSED],
    ["a package's import", published("long", "{}", `import "${"./a/".repeat(20_000)}";`), /longer than 1024 bytes/],
    ["rules that multiply", imported("a.module.css", nest("a, b { color: red; ", "", "}", 40)), DONE],
    ["a manifest's size", exported({ "package.json": `[${"0,".repeat(5 << 20)}0]` }), /larger than 8 MiB/],
    ["the size of .gitignore", exported({ ".gitignore": "a*?b\n".repeat(DEEP) }), /larger than 256 KiB/],
    ["variables that multiply", exported({ ".env": `A=${"x".repeat(65_000)}\nB=${"$A".repeat(50_000)}` }), DONE],
    ["a repository's folders", cloneMultiplied, /more than 200000 files/],
    ["a clone's file", fetchedLarge((flect, path) => flect.send("workspace.openFolder", { path })), TOO_LARGE],
    ["a share's file", fetchedLarge((flect, url, commit) => flect.send("share.openGit", { url, commit })), TOO_LARGE],
    ["folders", opened({ ...PAGE, [`${"a/".repeat(1500)}b`]: "" }), /"id"|was not opened/],
  ]);
});

test("what a model can nest at run time, or just within JSON's limit", (context) =>
  tryEach(context, [
    ["eval", bash(`a='eval "$a"'; eval "$a"`), /exitCode/],
    ["bc", bash("{ printf '(%.0s' $(seq 90000); echo 1; } | bc"), /exitCode/],
    ["test", bash("test $(printf '( %.0s' $(seq 90000)) a $(printf ') %.0s' $(seq 90000))"), /exitCode/],
    ["jq's values", bash("jq -n 'reduce range(1000000) as $i (0; [.]) | length'"), /exitCode/],
    ["jq's fromjson", bash(`jq -n '"[" * 1000000 | fromjson'`), /exitCode/],
    ["arguments", fromModel(call("list_files", `{"path": ${nest("[", "", "]", 126)}}`)), /invalid|JSON/],
    [
      "the next turn",
      (flect) => {
        flect.model.script({ say: "Again." });
        return flect.ask("Go on");
      },
      /Again/,
    ],
  ]));
