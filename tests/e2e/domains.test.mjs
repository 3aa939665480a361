// Trust domains, and handing a turn over between them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, edit, notesApp } from "../support/apps.mjs";
import { openFlect } from "../support/flect.mjs";
import { gate } from "../support/waiting.mjs";

test("a request that needs both domains hands over, and no tool result crosses", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  const { requests } = flect.model;
  const rename = edit("Renamed it", { path: "src/App.tsx", old: 'text="Notes"', new: 'text="Ideas"' });
  const add = call("use_app", { id: "Note", value: "PRIVATE-RECORD", key: "Enter", data: "real" });
  const toolsOf = ({ tools }) => tools.map((tool) => tool.name ?? tool);
  const holds = (request, text) => JSON.stringify(request.messages).includes(text);

  flect.model.script(call("inspect_canvas"), add, call("change_app"), rename, { say: "Both done." });
  const shown = await flect.ask("Add my record and rename the app");
  assert.deepEqual(
    shown.map(({ label, text }) => label ?? text),
    ["Looked at the app", "Filled in “Note”", "Renamed it", "Both done."],
  );
  await flect.canvasShows(/IDEAS[\s\S]*PRIVATE-RECORD/);
  const [, , asApp, asShaper] = requests;
  assert.deepEqual(toolsOf(asApp), ["change_app", "inspect_canvas", "use_app", "read_diagnostics", "bash"]);
  assert.deepEqual(
    [holds(asApp, "PRIVATE-RECORD"), holds(asApp, "useState"), holds(asApp, "Add my record")],
    [true, false, true],
  );
  assert.deepEqual(
    [holds(asShaper, "PRIVATE-RECORD"), holds(asShaper, "useState"), holds(asShaper, "Add my record")],
    [false, true, true],
  );

  // Calls for the real data that ride along with one for the source are refused.
  flect.model.script(
    { calls: [call("list_files"), { ...add, args: { ...add.args, value: "Smuggled" } }] },
    { say: "Refused." },
  );
  await flect.ask("Try both at once");
  assert.match(requests.at(-1).messages.at(-1).text, /"code":"unauthorized"/);
  assert.doesNotMatch(await flect.canvasText(), /Smuggled/);

  const read = call("read_file", { path: "src/Title.tsx" });
  flect.model.script(read, call("use_app", { id: "Add", data: "real" }), { hold: gate(), say: "In the app now" });
  await flect.send("conversation.send", { text: "Read, then use" });
  await flect.railSays(/In the app now/);
  assert.deepEqual([holds(requests.at(-1), "toUpperCase"), holds(requests.at(-1), "Read, then use")], [false, true]);
});

test("an answer to a question goes to the domain that asked it, and never to a preview", async (context) => {
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  const add = (value) => call("use_app", { id: "Note", value, key: "Enter", data: "real" });
  flect.model.script(add("Milk"), { say: "Which kind of bread?" });
  await flect.ask("Add milk and bread");
  const [first] = (await flect.send("history.list")).entries.toReversed();
  await flect.callTools("Rye", async () => {
    assert.match(JSON.stringify(flect.model.requests.at(-1).messages), /Which kind of bread/);
    await flect.send("history.preview", { entry: first.id });
    return add("Rye bread");
  });
  await flect.reopen();
  await flect.canvasShows(/Milk[\s\S]*Rye bread/);
});
