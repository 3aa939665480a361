// When the disk, the data or a process fails, the person gets a plain message and loses nothing.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, edit, notesApp } from "../support/apps.mjs";
import { openControlled } from "../support/cli.mjs";
import { HOSTS, openFlect, resultIn, temporaryFolder } from "../support/flect.mjs";
import { startModel } from "../support/model-server.mjs";
import { bareEnvironment, FLECT, start, writeFiles } from "../support/processes.mjs";
import { git } from "../support/projects.mjs";
import { assertSound, served, sqlite, textsIn } from "../support/served.mjs";
import { saveShare, shareOf } from "../support/shares.mjs";
import { eventually } from "../support/waiting.mjs";
import { startDisplay } from "../support/window.mjs";

const IS_ROOT = process.getuid() === 0;
/** Root may otherwise write anywhere. */
const OBEYING_MODES = IS_ROOT ? ["/usr/bin/setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];
const DATA = { notes: "Milk" };
/** It starts faster than a React app. */
const JOTTER = {
  "index.html": `<!doctype html>
<input aria-label="Note" oninput="localStorage.notes = this.value"><h1></h1>
<script>document.querySelector("h1").textContent = "Kept " + localStorage.notes;</script>
`,
  "a.txt": "One\n",
};
const LATER = { ...JOTTER, "a.txt": "Two\n" };

/** It names the `cause`, and has none of a library's numbers. */
function assertPlain(told, cause) {
  assert.match(told ?? "Nothing was said.", cause);
  assert.doesNotMatch(told, /panicked|os error|class=|code=|Error code/);
}

const refusal = (promise) =>
  promise.then(
    () => null,
    (error) => error.told ?? Promise.reject(error),
  );

/** An app with two revisions and some data. */
async function withApp(flect, ...args) {
  await flect.start(...args);
  if (args.length === 0) await flect.write(JOTTER);
  await flect.importData(DATA);
  await flect.write(LATER);
  return Object.assign(flect, { app: flect.opened.workspace, last: await flect.revision() });
}

async function withOwnFolder(flect) {
  const folder = join(flect.scratch, "my app");
  writeFiles(folder, JOTTER);
  return withApp(flect, folder);
}

async function assertWhole(flect) {
  assert.equal((await flect.send("state.inspect")).workspace.id, flect.app.id);
  const found = [
    await flect.filesAt(1),
    await flect.filesAt(flect.last),
    textsIn(flect.app.folder),
    await flect.data(),
  ];
  assert.deepEqual(found, [JOTTER, LATER, LATER, DATA]);
  await assertSound(flect.home);
}

/** What a start tells the person, whether or not it goes on. */
async function toldAtStart(flect) {
  const refused = await flect.tryToStart();
  if (refused) return refused;
  const { problem } = flect.opened;
  await flect.quit();
  return problem && `${problem.message} ${problem.help}`;
}

/** Makes the data folder a small disk that only Flect has mounted. */
async function onSmallDisk(context, flect) {
  fs.mkdirSync(flect.home);
  const mount = ["--dev-bind", "/", "/", "--die-with-parent", "--size", `${16 << 20}`, "--tmpfs", flect.home];
  const holder = start("bwrap", [...mount, "sh", "-c", "echo $$; exec sleep 600"]);
  const pid = Number(await holder.firstLine);
  assert(pid > 0, holder.output);
  context.after(() => holder.stop("SIGKILL"));
  const asUser = IS_ROOT ? [] : ["--user", "--preserve-credentials"];
  flect.launcher = ["/usr/bin/nsenter", `--target=${pid}`, "--mount", ...asUser];
  const path = `/proc/${pid}/root${flect.home}`;
  const ballast = join(path, "ballast");
  return {
    path,
    leave(bytes) {
      assert.throws(() => fs.appendFileSync(ballast, Buffer.alloc(16 << 20)), { code: "ENOSPC" });
      fs.truncateSync(ballast, fs.statSync(ballast).size - bytes);
    },
    makeRoom: () => fs.rmSync(ballast),
    /** Goes on from a copy, on the real disk. */
    replace() {
      execFileSync("cp", ["-a", `${path}/.`, flect.home]);
      flect.launcher = [];
    },
  };
}

if (process.platform === "linux") {
  test("a disk that fills at any step of an edit leaves it whole or unmade", async (context) => {
    const flect = await served(context);
    const disk = await onSmallDisk(context, flect);
    await withApp(flect);
    const folder = join(disk.path, "apps", `${flect.app.id}`);
    const [saved, refusals] = [new Map(), new Set()];
    // One file is written as loose objects, and six as a pack.
    for (const count of [1, 6]) {
      for (let room = 0, told = "Not tried"; told; room += 4096) {
        const changes = Object.fromEntries(Array.from({ length: count }, (_, it) => [`${it}.txt`, `${it} ${room}\n`]));
        const [revision, before] = [await flect.revision(), textsIn(folder)];
        disk.leave(room);
        told = await refusal(flect.write(changes));
        const isMade = (await flect.revision()) > revision;
        assert.equal(isMade, !told, told);
        assert.deepEqual(textsIn(folder), isMade ? { ...before, ...changes } : before, told);
        if (isMade) saved.set(revision + 1, textsIn(folder));
        if (told) refusals.add(told);
      }
    }
    await flect.kill();
    disk.makeRoom();
    disk.replace();
    await flect.start();
    await assertSound(flect.home);
    for (const [revision, files] of saved) assert.deepEqual(await flect.filesAt(revision), files);
    assert.deepEqual([textsIn(flect.app.folder), await flect.data()], [[...saved.values()].at(-1), DATA]);
    for (const step of [/write \d.txt/, /save the revision/, /database/]) assert.match([...refusals].join(), step);
    for (const told of refusals) assertPlain(told, /No space left|disk is full/);
  });

  test("on a full disk, what was typed or saved waits for room, and a start says why not", async (context) => {
    const flect = await served(context);
    const disk = await onSmallDisk(context, flect);
    await withOwnFolder(flect);
    await flect.send("board.create", { id: "early", title: "Early" });
    const tab = await flect.tab();
    await tab.canvasShows(/Kept Milk/);
    disk.leave(0);
    await tab.typeInCanvas("Note", "Bread");
    await tab.railSays(/disk is full.*Check that the disk has room/s);
    const told = [await refusal(flect.send("board.create", { id: "late", title: "Late" }))];
    writeFiles(flect.app.folder, { "b.txt": "From an editor\n" });
    await eventually(async () => assert.match((await tab.state()).problem.message, /save the revision/));

    disk.makeRoom();
    await flect.send("board.create", { id: "late", title: "Late" });
    await flect.write({ "c.txt": "Later\n" });
    await eventually(async () => assert.equal((await tab.state()).problem, null));
    await flect.quit();
    disk.leave(0);
    told.push(await toldAtStart(flect));

    disk.makeRoom();
    disk.replace();
    await flect.start();
    await assertSound(flect.home);
    assert.deepEqual(await flect.data(), { notes: "Bread" });
    assert.deepEqual(await flect.filesAt(flect.last + 1), { ...LATER, "b.txt": "From an editor\n" });
    assert.deepEqual((await flect.send("board.list")).map(({ task }) => task.id).sort(), ["early", "late"]);
    for (const text of told) assertPlain(text, /disk has room/);
  });
}

test("a folder that is read-only refuses each change, and takes it once it is not", async (context) => {
  const flect = await served(context);
  flect.launcher = OBEYING_MODES;
  await withOwnFolder(flect);
  async function whileReadOnly(folder, attempt) {
    execFileSync("chmod", ["-R", "a-w", folder]);
    return attempt().finally(() => execFileSync("chmod", ["-R", "u+w", folder]));
  }
  const told = [];
  for (const folder of [flect.app.folder, flect.home]) {
    told.push(await whileReadOnly(folder, () => refusal(flect.write({ "a.txt": "Three\n" }))));
    told.push(await whileReadOnly(folder, () => refusal(flect.send("revision.restore", { revision: 1 }))));
    assert.equal(await flect.revision(), flect.last);
  }
  await flect.quit();
  told.push(await whileReadOnly(flect.home, () => toldAtStart(flect)));
  await flect.start();
  await assertWhole(flect);
  assert.equal((await flect.write({ "a.txt": "Three\n" })).status, "built");
  for (const text of told) assertPlain(text, /Permission denied.*you may write/s);
});

test("removing a file from a read-only folder is refused before it is recorded", async (context) => {
  const flect = await served(context);
  flect.launcher = OBEYING_MODES;
  await withOwnFolder(flect);
  fs.chmodSync(flect.app.folder, 0o555);
  const removal = { revision: flect.last, summary: "Removed", edits: [{ path: "a.txt", remove: true }] };
  const told = await refusal(flect.send("file.edit", removal));
  fs.chmodSync(flect.app.folder, 0o755);
  assert.equal(await flect.revision(), flect.last, told);
  await flect.quit();
  await flect.start();
  await assertWhole(flect);
  assertPlain(told, /Permission denied/);
});

test("a data folder that vanishes refuses an edit, and goes on when it is back", async (context) => {
  const flect = await withOwnFolder(await served(context));
  fs.renameSync(flect.home, `${flect.home} away`);
  const told = await refusal(flect.write({ "a.txt": "Three\n" }));
  fs.renameSync(`${flect.home} away`, flect.home);
  await assertWhole(flect);
  const { revision } = await flect.write({ "a.txt": "Three\n" });
  await flect.kill();
  await flect.start();
  assert.equal((await flect.filesAt(revision))["a.txt"], "Three\n");
  assertPlain(told, /could not save the revision/);
});

test("a database that is damaged or newer is named, and a backup brings everything back", async (context) => {
  const flect = await withApp(await served(context));
  await flect.quit();
  const path = join(flect.home, "flect.db");
  await sqlite(path, "PRAGMA wal_checkpoint(TRUNCATE)");
  const sound = fs.readFileSync(path);
  const check = (name, bytes, assertTold) =>
    context.test(name, async (context) => {
      context.after(() => {
        for (const ending of ["-wal", "-shm"]) fs.rmSync(path + ending, { force: true });
        fs.writeFileSync(path, sound);
      });
      fs.writeFileSync(path, bytes);
      assertTold(await toldAtStart(flect));
    });

  for (const [name, bytes, cause] of [
    ["one that is no database is untouched", Buffer.from(sound).fill("?", 0, 100), /flect.db is damaged.*backup/s],
    ["one that is cut short is untouched", sound.subarray(0, 8192), /flect.db is damaged.*backup/s],
    ["one from a newer Flect is untouched", Buffer.from(sound).fill(1, 62, 63), /newer Flect.*Update Flect/s],
  ]) {
    await check(name, bytes, (told) => {
      assertPlain(told, cause);
      assert(fs.readFileSync(path).equals(bytes), "The database was changed.");
    });
  }
  const size = sound.readUInt16BE(16);
  for (const table of ["workspaces", "revisions", "app_data"]) {
    const page = Number(await sqlite(path, `SELECT rootpage FROM sqlite_schema WHERE name = '${table}'`));
    const bytes = Buffer.from(sound).fill("?", (page - 1) * size, page * size);
    await check(`a bad page of ${table}`, bytes, (told) => assertPlain(told, /damaged.*backup/s));
  }
  await flect.start();
  await assertWhole(flect);
});

test("after a quit, flect.db is a whole backup without its journal", async (context) => {
  const flect = await withApp(await served(context));
  // More than once, since a database that closes by itself races the end of the process.
  for (const notes of ["Eggs", "Rice", "Salt", "Milk"]) {
    await flect.importData({ notes });
    await flect.quit();
    for (const ending of ["-wal", "-shm"]) fs.rmSync(join(flect.home, `flect.db${ending}`), { force: true });
    await flect.start();
    assert.deepEqual(await flect.data(), { notes });
  }
  await assertWhole(flect);
});

test("starting afresh without a damaged database leaves the files and history of its apps alone", async (context) => {
  const flect = await withApp(await served(context));
  await flect.send("workspace.create", { name: "Second" });
  await flect.write(JOTTER);
  await flect.quit();
  const earlier = ["apps/1", "apps/2", "history/1.git", "history/2.git"].map((path) => join(flect.home, path));
  const before = earlier.map(textsIn);
  fs.renameSync(join(flect.home, "flect.db"), join(flect.scratch, "flect.db"));
  await flect.start();
  await flect.send("share.openFile", { path: saveShare(shareOf(LATER)) });
  const told = await refusal(flect.send("share.keep"));
  assert.deepEqual(earlier.filter(fs.existsSync), earlier);
  assert.deepEqual([earlier.map(textsIn), told], [before, null]);
});

/** Overwrites the loose object that `name` stands for, and returns a function that puts it back. */
function damageObject(flect, name) {
  const repository = join(flect.home, `history/${flect.app.id}.git`);
  const id = git(repository, "rev-parse", name);
  const path = join(repository, "objects", id.slice(0, 2), id.slice(2));
  const sound = fs.readFileSync(path);
  fs.chmodSync(path, 0o644);
  fs.writeFileSync(path, Buffer.from(sound).fill("?", 10));
  return () => fs.writeFileSync(path, sound);
}

test("a damaged Git object of the past refuses only what needs it", async (context) => {
  const flect = await withApp(await served(context));
  await flect.quit();
  const repair = damageObject(flect, "main~1:a.txt");
  await flect.start();
  const told = await refusal(flect.send("revision.restore", { revision: 1 }));
  assert.deepEqual([await flect.revision(), textsIn(flect.app.folder)], [flect.last, LATER]);
  await flect.write({ "a.txt": "Three\n" });
  await flect.send("history.undo");
  repair();
  await assertWhole(flect);
  assertPlain(told, /history is damaged/);
});

test("an app whose newest commit is damaged is not passed over in silence", async (context) => {
  const flect = await withApp(await served(context));
  await flect.quit();
  const repair = damageObject(flect, "main");
  const told = await toldAtStart(flect);
  repair();
  await flect.start();
  await flect.send("workspace.open", { id: flect.app.id });
  await assertWhole(flect);
  assertPlain(told, /history is damaged/);
});

test("a proposal from a newer Flect is refused untouched", async (context) => {
  const flect = await withApp(await served(context));
  await flect.quit();
  const repository = join(flect.home, `history/${flect.app.id}.git`);
  const label = JSON.stringify({ format: 2, title: "Newer", base: flect.last, revision: flect.last + 1 });
  const commit = git(repository, "commit-tree", "main~1^{tree}", "-p", "main", "-m", label);
  git(repository, "update-ref", "refs/flect/candidate", commit);
  const before = textsIn(repository);
  const told = await toldAtStart(flect);
  assert.deepEqual([textsIn(repository), textsIn(flect.app.folder)], [before, LATER]);
  assertPlain(told, /newer Flect/);
});

test("a signing key that is damaged or newer is refused untouched", async (context) => {
  const flect = await withApp(await served(context));
  const [key, path] = [join(flect.home, "author.key"), join(flect.scratch, "app.flect-share")];
  for (const [text, cause] of [
    ["ed25519 0123\n", /author.key is damaged/],
    [`ed448 ${"ab".repeat(57)}\n`, /newer Flect/],
  ]) {
    fs.writeFileSync(key, text);
    const told = await refusal(flect.send("share.export", { path }));
    assert.deepEqual([fs.readFileSync(key, "utf8"), fs.existsSync(path)], [text, false]);
    assertPlain(told, cause);
  }
});

/** The ids of the web processes below a Flect that this test started. */
function webProcessesOf(pid) {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,comm="], { encoding: "utf8" }).trim().split("\n");
  const all = lines.map((line) => line.trim().split(/\s+/));
  const below = (parent) => all.filter((it) => it[1] === parent).flatMap((child) => [child, ...below(child[0])]);
  return below(`${pid}`).flatMap(([id, , name]) => (name.startsWith("WebKitWebProc") ? [Number(id)] : []));
}

if (HOSTS.includes("window")) {
  test("when the app's web process crashes, the rail says so and the app comes back", async (context) => {
    const flect = await openFlect(context, "window", { model: null });
    const shell = webProcessesOf(flect.host.process.pid);
    flect.save(JOTTER);
    await flect.send("workspace.openFolder", { path: flect.folder });
    await flect.typeInCanvas("Note", "Milk");
    await flect.fill("Message", "Half a thought");
    const canvases = webProcessesOf(flect.host.process.pid).filter((pid) => !shell.includes(pid));
    assert(canvases.length > 0, "The app has no process of its own.");
    for (const pid of canvases) process.kill(pid, "SIGKILL");
    await flect.canvasShows(/Kept Milk/);
    await flect.railSays(/The app stopped responding/);
    assert.equal(await flect.host.run(() => document.querySelector("textarea").value), "Half a thought");
  });

  test("a start from the desktop that fails says why in a dialog", async (context) => {
    const display = await startDisplay();
    const env = { ...(await bareEnvironment(temporaryFolder())), ...display.environment };
    writeFiles(env.FLECT_HOME, { "flect.db": "This is no database. ".repeat(100) });
    const flect = start(FLECT, ["app", "--alert"], { env });
    context.after(() => flect.stop("SIGKILL").then(display.stop));
    await display.xdotool("search", "--sync", "--name", "Flect has a problem", "windowactivate", "--sync");
    await display.xdotool("key", "Escape");
    assert.equal(await flect.finished, 1);
    assertPlain(flect.output, /flect.db is damaged/);
  });

  // With no WebDriver, whose session would end with the process.
  test("when the shell's web process crashes, the shell comes back with its draft", async (context) => {
    const [display, model] = await Promise.all([startDisplay(), startModel()]);
    const env = { ...(await bareEnvironment(temporaryFolder())), ...display.environment, ...model.env };
    const flect = start(FLECT, ["app"], { env });
    context.after(() => flect.stop("SIGKILL").then(() => Promise.all([display.stop(), model.close()])));
    assert.equal(await flect.firstLine, "Flect is open.", flect.output);
    const draft = () => sqlite(join(env.FLECT_HOME, "flect.db"), "SELECT draft FROM workspaces", "-readonly");
    await eventually(async () => {
      await display.xdotool("key", "ctrl+l", "sleep", 0.1, "key", "ctrl+a", "type", "Half a thought");
      await eventually(async () => assert.equal(await draft(), "Half a thought"), 1500);
    });

    const shell = webProcessesOf(flect.pid);
    assert(shell.length > 0, "The shell has no process of its own.");
    for (const pid of shell) process.kill(pid, "SIGKILL");
    model.script({ say: "Go on." });
    await eventually(async () => {
      await display.xdotool("key", "ctrl+l", "sleep", 0.1, "key", "Return");
      assert.equal(model.requests.length, 1, "The window stays blank.");
    });
    assert.match(model.requests[0].messages.at(-1).text, /Half a thought/);
  });
}

test("the person, the agent, an editor and the command line write at once, and every change stays", async (context) => {
  const ROUNDS = [1, 2, 3, 4, 5];
  const list = (name, end = `${name} ends`) => [...ROUNDS.map((round) => `${name} ${round}`), end].join("\n");
  const addition = (name, round) => ({ path: "log.txt", old: `${name} ends`, new: `${name} ${round}\n${name} ends` });
  const files = notesApp({ "log.txt": "Agent ends\nProgram ends\n" });
  const { flect, cli } = await openControlled(context, "chromium", { files });
  await flect.typeInCanvas("Note", "Person");
  await flect.host.press("Enter");

  // As a model does when it is told that the file has changed, it reads it and tries again.
  function agentStep(round) {
    if (round > ROUNDS.length) return { say: "Done." };
    flect.model.script(edit("Logged", addition("Agent", round)), (request) => {
      const { error } = resultIn(request);
      assert([undefined, "conflict"].includes(error?.code), error?.message);
      return agentStep(error ? round : round + 1);
    });
    return call("read_file", { path: "log.txt" });
  }
  flect.model.script(() => agentStep(1));
  const eachRound = async (write) => {
    for (const round of ROUNDS) await write(round);
  };
  const [turn] = await Promise.all([
    flect.ask("Keep a log"),
    eachRound(async (round) => {
      await flect.typeInCanvas("Note", `Person ${round}`);
      await flect.host.press("Enter");
    }),
    eachRound(async (round) => {
      flect.save({ "src/Title.tsx": `export const Title = () => <h1>Editor ${round}</h1>;\n` });
      await flect.canvasShows(new RegExp(`Editor ${round}`));
    }),
    eachRound(async (round) => {
      for (;;) {
        const { revision } = await cli.run("inspect");
        const stdin = { summary: "Logged", edits: [addition("Program", round)] };
        const { code, stdout } = await cli.raw(`file edit --revision ${revision} --stdin --json`, { stdin });
        if (code === 0) return;
        assert.equal(JSON.parse(stdout).error.code, "conflict", stdout);
      }
    }),
  ]);
  assert.deepEqual(turn.at(-1), { type: "reply", text: "Done." });

  await flect.reopen({ kill: true });
  assert.equal(textsIn(flect.folder)["log.txt"], `${list("Agent")}\n${list("Program")}\n`);
  await flect.canvasShows(/Editor 5/);
  const notes = (await flect.canvasText()).split("\n").filter((line) => line.startsWith("Person "));
  assert.equal(notes.join("\n"), list("Person", "").trim());
  const history = git(join(flect.environment.FLECT_HOME, "history/1.git"), "log", "--patch", "main");
  for (const round of ROUNDS) assert.match(history, new RegExp(`^\\+.*Editor ${round}`, "m"));
});

test("a save in an editor is not overwritten by an edit that is being recorded", async (context) => {
  const flect = await withOwnFolder(await served(context));
  // While another program has the database, the edit waits between staging its files and moving them into place.
  const other = spawn("sqlite3", ["-batch", join(flect.home, "flect.db")]);
  context.after(() => other.kill());
  other.stdin.write(".timeout 60000\nBEGIN IMMEDIATE;\nSELECT 'Held';\n");
  await once(other.stdout, "data");
  const edited = refusal(flect.write({ "a.txt": "From the agent\n" }));
  await eventually(() => assert.match(fs.readdirSync(flect.app.folder).join(), /\.flect-staged-/));
  writeFiles(flect.app.folder, { "a.txt": "From an editor\n" });
  other.stdin.end();
  const expected = (await edited) ? ["From an editor\n"] : ["From an editor\n", "From the agent\n"];

  await flect.quit();
  await flect.start();
  const versions = [];
  for (let revision = await flect.revision(); revision > flect.last; revision--)
    versions.push((await flect.filesAt(revision))["a.txt"]);
  assert.deepEqual(versions.sort(), expected);
});
