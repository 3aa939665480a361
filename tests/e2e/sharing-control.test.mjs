// An outside program and the person use one Flect at the same time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { edit, notesApp } from "../support/apps.mjs";
import { openControlled } from "../support/cli.mjs";
import { eventually, gate } from "../support/waiting.mjs";

const names = ({ nodes }) => nodes.map(({ name }) => name).join();
const SUFFIX = { path: "src/suffix.ts", content: 'export const suffix = "!";\n' };
const USE_SUFFIX = {
  path: "src/Title.tsx",
  content: 'import { suffix } from "./suffix";\nexport const Title = ({ text }) => <h1>{text + suffix}</h1>;\n',
};

test("a command that names its app is refused once the person has opened another", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp() });
  const { workspace } = await cli.run("inspect");
  await flect.send("workspace.create", { starter: "tasks" });
  const stdin = { summary: "Meant for Notes", edits: [SUFFIX] };
  await cli.refused(`file edit --revision 1 --stdin --workspace ${workspace.id}`, "notFound", { stdin });
  assert.equal((await flect.state()).revision, 1);
});

test("a proposal is tried as it would be merged, and a refusal leaves the real app showing", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", {
    files: notesApp({ [SUFFIX.path]: SUFFIX.content }),
  });
  flect.model.script(edit("Louder", USE_SUFFIX), { say: "Done." });
  await cli.run("shape Louder");
  assert.equal((await cli.run("inspect")).target, "shape");
  assert.match((await cli.run("action invoke Note --value Trial --key Enter")).preview, /Louder/);
  assert.equal((await cli.run("revision list")).entries.length, 1);

  await cli.edit([{ path: SUFFIX.path, remove: true }]);
  assert.match(await cli.refused("proposal accept", "rejected"), /Cannot find \.\/suffix/);
  await cli.refused("proposal accept --id 0123456789ab", "conflict");
  const { canvas, target, revision } = await cli.run("inspect");
  assert.deepEqual([canvas.preview, canvas.phase, target, revision], [null, "live", "use", 2]);

  await cli.run("revision undo");
  await Promise.all(["accept", "reject", "preview"].map((verb) => cli.raw(`proposal ${verb}`)));
  const settled = await cli.run("inspect");
  assert.deepEqual([settled.proposal, settled.canvas.preview], [null, null]);
});

test("the hidden copy has the data as it is after a real action", async (context) => {
  const { cli } = await openControlled(context, "chromium", { files: notesApp() });
  await cli.run("action invoke Note --value Trial --key Enter --copy");
  assert.match(names(await cli.run("canvas snapshot --copy")), /Trial/);
  await cli.run("action invoke Note --value Real --key Enter");
  assert.match(names(await cli.run("canvas snapshot --copy")), /Add,(?:,)?Real$/);
});

test("a turn that fails says what it left, and disabling control stops one and logs it", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp() });
  flect.model.script(edit("Added", SUFFIX), { status: 400, message: "No such luck" });
  assert.match((await cli.run("shape Try --apply", { code: 1 })).error.message, /now at revision 2/);

  flect.model.script({ hold: gate(), say: "Pondering" });
  const held = cli.refused("shape Slowly", "unauthorized");
  await flect.railSays(/Pondering/);
  await flect.send("control.disable");
  assert.match(await held, /may have been made/);
  await eventually(async () => {
    const { records } = await flect.send("log.read", { role: "outside" });
    assert.deepEqual([records.at(-1).command, records.at(-1).error], ["conversation.run", "cancelled"]);
  });
  assert.equal((await flect.state()).conversation.working, null);
});

test("a long conversation is trimmed from its start, and a stopped Flect is not waited for", async (context) => {
  const { flect, cli } = await openControlled(context, "chromium", { files: notesApp() });
  for (let turn = 0; turn < 5; turn++) {
    flect.model.script({ say: `${turn}${"界".repeat(1990)}` });
    await flect.ask(`${turn}${"界".repeat(1990)}`);
  }
  const { messages, trimmed } = await cli.run("conversation read");
  assert.deepEqual([typeof trimmed, messages.at(-1).type, messages.at(-1).text[0]], ["string", "reply", "4"]);

  process.kill(flect.host.process.pid, "SIGSTOP");
  await Promise.all(["status", "watch --timeout 1"].map((line) => cli.refused(line, "timedOut")));
  process.kill(flect.host.process.pid, "SIGCONT");
});
