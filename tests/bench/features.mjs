// Times the other features by each way in, at a usual size and at ten times that, to show what outgrows its job.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../support/flect.mjs";
import { gather } from "../support/registry/releases.mjs";
import { startRegistry } from "../support/registry.mjs";
import { addCards } from "./board.mjs";
import { counted, median, ROUNDS, repeat, report, scaled, spread, timed } from "./measure.mjs";
import { makeApp, withFlect } from "./running.mjs";

/** How many times as long a job may take at ten times the size: one that should not notice, and one that reads it all. */
const [FLAT, LINEAR] = [1.5, 10];
/** A difference that is too small to tell from noise. */
const NOISE_MS = 2;
/** The window's driver gives up on a script that runs for long. */
const REVISIONS_AT_ONCE = 1000;

/** A request is a `command`, and the `words` and `stdin` that say the same on the command line. */
const send = ({ flect }, { command }) => flect.send(command.type, command);

/** Runs in the shell, so that the time is without the driver's. */
async function timeInShell(command) {
  const began = performance.now();
  const reply = await window.sendCommand(JSON.parse(command));
  return JSON.stringify([performance.now() - began, reply.ok ?? reply]);
}

/** Each gives the time that a request took, and its result. */
const shell = async ({ flect }, { command }) => JSON.parse(await flect.host.run(timeInShell, JSON.stringify(command)));
const BESIDE_A_BROWSER = {
  CLI: ({ cli }, { words, stdin }) => timed(() => cli.run([...words, "--json"], { stdin })),
  MCP: ({ mcp }, { command }) => timed(async () => (await mcp("flect_command", { command })).structuredContent),
  browser: shell,
};
const request = (type, input, ...words) => ({ command: { type, ...input }, words });
const newPath = (name) => join(temporaryFolder(), name);
const isLive = ({ status }) => status === "live";

async function editing({ flect }, path = "src/cards/Card0.tsx", old = " clicked ") {
  const { revision } = await flect.state();
  const stdin = { summary: "Changed", edits: [{ path, old, new: `${old}${revision} ` }] };
  return { ...request("file.edit", { revision, ...stdin }, "file", "edit", "--revision", revision, "--stdin"), stdin };
}

/** So that nothing can be answered from the time before. */
const change = async (it, path) => assert(isLive(await send(it, await editing(it, path))));
const afterChange = (prepare) => (it) => change(it).then(() => prepare(it));

const exporting = (format, path = newPath("out")) =>
  request("project.export", { format, path }, "export", format, path);
const sharing = (history, path = newPath("a.flect-share")) =>
  request("share.export", { history, path }, "share", "export", "--out", path, ...(history ? ["--history"] : []));
const isWritten = ({ path }) => path;

/** Each feature is `[name, growth, prepare, isRight]`. `prepare` is not timed, and gives the request. */
const EDIT = ["An edit", FLAT, editing, isLive];
const RESTORE = [
  "Restore a revision",
  FLAT,
  afterChange(() => request("revision.restore", { revision: 1 }, "revision", "restore", 1)),
  isLive,
];

/** Returns a row of `[what, growth, times]` for each feature and way in. A first use, which may load things, is left out. */
async function timeAll(it, features) {
  const rows = [];
  for (const [name, growth, prepare, isRight] of features) {
    const sample = async (time) => {
      const prepared = await prepare(it);
      const [ms, result] = await time(it, prepared);
      assert(isRight(result), `${name}: ${JSON.stringify(result).slice(0, 500)}`);
      return ms;
    };
    await sample(shell);
    for (const [way, time] of Object.entries(it.flect.host.page ? BESIDE_A_BROWSER : { window: shell }))
      rows.push([
        `${name} (${way})`,
        growth,
        await repeat(Math.ceil(ROUNDS / (growth === FLAT ? 2 : 7)), () => sample(time)),
      ]);
  }
  return rows;
}

/** `measure` is given each size in turn, and the one before it. */
async function compare(what, usual, measure) {
  const sizes = [scaled(usual), scaled(usual) * 10];
  const [small, large] = [await measure(sizes[0], 0), await measure(sizes[1], sizes[0])];
  const rows = small.map(([name, limit, before], index) => {
    const after = large[index][2];
    const holds = median(after) <= median(before) * limit + NOISE_MS;
    return [name, spread(before, 1), spread(after, 1), (median(after) / median(before)).toFixed(1), limit, holds];
  });
  return report([what, ...sizes.map(counted), "Growth", "Limit"], rows);
}

/** Runs in the shell. */
async function addRevisions(revision, last) {
  for (; revision < last; revision++) {
    const edits = [{ path: "notes.txt", content: `Note ${revision}\n` }];
    const { error } = await window.sendCommand({ type: "file.edit", revision, summary: "Noted", edits });
    if (error) throw new Error(error.message);
  }
}

const history = (it) =>
  compare("Revisions", 1000, async (size) => {
    for (let { revision } = await it.flect.state(); revision < size; revision += REVISIONS_AT_ONCE)
      await it.flect.host.run(addRevisions, revision, Math.min(revision + REVISIONS_AT_ONCE, size));
    return timeAll(it, [
      EDIT,
      [
        "A page of History",
        FLAT,
        () => request("history.list", {}, "revision", "list"),
        ({ entries }) => entries.length,
      ],
      RESTORE,
      ["Export to Git", LINEAR, () => exporting("git"), isWritten],
      ["Share with history", LINEAR, () => sharing(true), isWritten],
    ]);
  });

/** The recipient has a change of their own to merge with each of the author's. */
async function timeUpdates(author, recipient) {
  const offer = async () => {
    await change(author);
    const { path } = await send(author, sharing(false));
    return request("share.openFile", { path }, "share", "open-file", path);
  };
  const opened = async () => {
    await send(recipient, await offer());
    return request("share.keep", {}, "share", "keep");
  };
  await send(recipient, await opened());
  await recipient.flect.phaseIs("live");
  const forked = (prepare) => () => change(recipient, "src/cards/Card1.tsx").then(prepare);
  return timeAll(recipient, [
    ["Open and merge an update", LINEAR, forked(offer), ({ share }) => share.offer],
    ["Take an update", LINEAR, forked(opened), ({ share }) => !share.offer],
  ]);
}

async function components(browser) {
  gather();
  const registry = await startRegistry();
  const pattern = "marker-1\\b";
  const features = [
    EDIT,
    RESTORE,
    [
      "Search",
      LINEAR,
      () => request("file.search", { pattern }, "file", "search", pattern),
      ({ matches }) => matches.length === 1,
    ],
    [
      "Check types",
      LINEAR,
      afterChange(() => request("check.run", { check: "types" }, "check", "types")),
      ({ diagnostics }) => diagnostics.length === 0,
    ],
    ["Export a site", LINEAR, afterChange(() => exporting("site")), isWritten],
    ["Export one page", LINEAR, afterChange(() => exporting("html")), isWritten],
    ["Share", LINEAR, afterChange(() => sharing(false)), isWritten],
  ];
  const measure = (size) =>
    withFlect(browser, { app: makeApp(size), environment: registry.env }, async (author) => [
      ...(await timeAll(author, features)),
      ...(await withFlect(browser, {}, (recipient) => timeUpdates(author, recipient))),
    ]);
  return compare("Components", 100, measure).finally(registry.close);
}

const operations = (it) =>
  compare("Operations", 100, async (size, before) => {
    const get = (number) => ({
      operationId: `list${number}`,
      summary: `List the orders of shop ${number}`,
      responses: {},
    });
    const paths = Object.fromEntries(Array.from({ length: size }, (_, number) => [`/${number}`, { get: get(number) }]));
    const address = newPath("openapi.json");
    writeFileSync(address, JSON.stringify({ openapi: "3.0.0", info: { title: "Shops", version: "1" }, paths }));
    if (before) await it.flect.send("connection.remove", { name: "shops" });
    await it.flect.send("connection.add", { name: "shops", kind: "openApi", address, server: "https://shops.invalid" });
    const search = () => request("product.search", { query: "list orders" }, "product", "search", "list orders");
    return timeAll(it, [["Search", LINEAR, search, (found) => found.operations.length]]);
  });

const board = (it) =>
  compare("Cards", 100, async (size, before) => {
    await it.flect.host.run(addCards, before, size);
    const id = "card-0";
    const retitle = (title) => request("board.edit", { id, title }, "board", "edit", id, "--title", title);
    return timeAll(it, [
      ["List", LINEAR, () => request("board.list", {}, "board", "list"), (cards) => (cards.items ?? cards).length],
      ["Show one", FLAT, () => request("board.show", { id }, "board", "show", id), ({ task }) => task.id === id],
      ["Change one", FLAT, () => retitle(crypto.randomUUID()), ({ task }) => task.id === id],
    ]);
  });

export async function measureFeatures(browser) {
  const missed = await components(browser);
  for (const part of [history, operations, board])
    missed.push(...(await withFlect(browser, { app: makeApp(30) }, part)));
  return missed;
}
