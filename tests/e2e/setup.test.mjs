// `flect setup`: it changes only what is Flect's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { offlineCommandLine } from "../support/cli.mjs";
import { FLECT, writeFiles } from "../support/processes.mjs";

const SETTINGS = `{
\t"zeta": 1.50,
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{ "hooks": [{ "type": "command", "command": "echo flect context" }] }
\t\t],
\t\t"Stop": []
\t},
\t"alpha": [12345678901234567890, "\\u00e9"]
}`;

test("a hook goes in and comes out, and every other byte, the mode and a link stay", async () => {
  const variants = [SETTINGS, `\ufeff${SETTINGS.replaceAll("\n", "\r\n")}\r\n`, '{\n  "model": "opus"\n}\n'];
  for (const [host, file] of [
    ["claude", ".claude/settings.json"],
    ["codex", ".codex/hooks.json"],
  ]) {
    for (const original of variants) {
      const cli = await offlineCommandLine();
      const [path, real] = [file, "dotfiles/real.json"].map((it) => join(cli.environment.HOME, it));
      writeFiles(cli.environment.HOME, { "dotfiles/real.json": original });
      chmodSync(real, 0o640);
      mkdirSync(dirname(path));
      symlinkSync("../dotfiles/real.json", path);

      for (let twice = 0; twice < 2; twice++)
        assert.equal((await cli.run(`setup agent install ${host}`)).state, "installed");
      const { hooks } = JSON.parse(readFileSync(real, "utf8").replace("\ufeff", ""));
      const own = hooks.SessionStart.filter(({ matcher }) => matcher === "startup|resume|clear|compact");
      assert.equal(own.length, 1);
      assert.match(
        execFileSync("/bin/sh", ["-c", own[0].hooks[0].command], { env: cli.environment }).toString(),
        /src\/App\.tsx/,
      );
      for (let twice = 0; twice < 2; twice++)
        assert.equal((await cli.run(`setup agent remove ${host}`)).state, "absent");
      assert.deepEqual(
        [readFileSync(real, "utf8"), statSync(real).mode & 0o777, lstatSync(path).isSymbolicLink()],
        [original, 0o640, true],
      );
    }
  }
});

test("what is not Flect's is a conflict, and is left as it is", async () => {
  const cli = await offlineCommandLine();
  const files = {
    ".claude/settings.json": '{ "hooks": ',
    ".codex/hooks.json": '{ "hooks": { "SessionStart": {} } }',
    ".config/opencode/plugins/flect.js": "export const Mine = 1;",
    ".local/bin/flect": "#!/bin/sh",
  };
  writeFiles(cli.environment.HOME, files);
  for (const verb of ["install", "remove"]) {
    for (const line of [`shell ${verb}`, ...["claude", "codex", "opencode"].map((host) => `agent ${verb} ${host}`)])
      await cli.refused(`setup ${line}`, "conflict");
  }
  const { shell, agents } = await cli.read("setup status");
  assert.deepEqual(
    [shell, ...agents].map(({ state }) => state),
    Array(4).fill("conflict"),
  );
  for (const [path, text] of Object.entries(files))
    assert.equal(readFileSync(join(cli.environment.HOME, path), "utf8"), text);
  writeFiles(cli.environment.HOME, { ".claude/settings.json": '{ "hooks": {}, "hooks": {} }' });
  assert.match(await cli.refused("setup agent install claude", "conflict"), /hooks twice/);
});

test("the link is made, repaired only if it is into a Flect bundle, and removed", async () => {
  const cli = await offlineCommandLine();
  const link = join(cli.environment.HOME, ".local/bin/flect");
  await cli.run("setup shell install");
  assert.equal((await cli.run("setup shell install", { executable: link })).state, "installed");
  assert.equal(readlinkSync(link), realpathSync(FLECT));
  await cli.run("setup shell remove");
  symlinkSync("/opt/other/flect", link);
  await cli.refused("setup shell install", "conflict");
  rmSync(link);
  symlinkSync("/Volumes/Old/Flect.app/Contents/MacOS/flect", link);
  assert.equal((await cli.run("setup status")).shell.state, "stale");
  await cli.run("setup shell install");
  assert.equal(readlinkSync(link), realpathSync(FLECT));
});

test("a Flect that has moved repairs its context, wherever it now is", async (context) => {
  const cli = await offlineCommandLine();
  const folder = mkdtempSync(`${FLECT} it's "$moved" `);
  context.after(() => rmSync(folder, { recursive: true }));
  const executable = join(folder, "flect");
  linkSync(FLECT, executable);
  for (const host of ["claude", "opencode"]) await cli.run(`setup agent install ${host}`);
  assert.deepEqual(
    (await cli.run("setup status", { executable })).agents.map(({ state }) => state),
    ["stale", "absent", "stale"],
  );
  const hook = await cli.run("setup agent install claude", { executable });
  const [{ hooks }, ...others] = JSON.parse(readFileSync(hook.path, "utf8")).hooks.SessionStart;
  assert.deepEqual(others, []);
  assert.match(execFileSync("/bin/sh", ["-c", hooks[0].command], { env: cli.environment }).toString(), /\$moved/);

  const { path } = await cli.run("setup agent install opencode", { executable });
  const host = `const plugin = await (await import("data:text/javascript," + encodeURIComponent(process.argv[1]))).FlectContext();
    const output = { system: [] };
    await plugin["experimental.chat.system.transform"]({ sessionID: "a" }, output);
    console.log(output.system.join());`;
  const system = execFileSync(process.execPath, ["--input-type=module", "-e", host, readFileSync(path, "utf8")], {
    env: cli.environment,
  });
  assert.match(system.toString(), /\$moved.*\nhost: opencode/);
  await cli.run("setup agent remove opencode");
  assert(!existsSync(path));
});
