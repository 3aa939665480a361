// The tools at their limits, and over many cycles.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, check, edit, notesApp, TITLE } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { eventually } from "../support/waiting.mjs";

inBothHosts(
  "whatever is refused, times out or is stopped gives a typed error and leaves the canvas as it was",
  async (context, host) => {
    const files = notesApp({
      ".env": "TOKEN=never-read",
      "big.txt": "a line of text\n".repeat(50_000),
      "src/loop.test.ts": 'it("loops", () => { while (true); });',
    });
    const flect = await openFlect(context, host, { files });
    writeFileSync(join(flect.scratch, "outside.txt"), "never-read");
    symlinkSync(flect.scratch, join(flect.folder, "link"));
    await flect.typeInCanvas("Note", "untouched");
    const before = await flect.send("canvas.snapshot");

    const refusals = [
      ["../outside.txt", "invalid", "invalid"],
      [join(flect.scratch, "outside.txt"), "invalid", "invalid"],
      [".git/config", "invalid", "invalid"],
      ["link/outside.txt", "notFound", "rejected"],
      [".env", "rejected", "unauthorized"],
      [".github/workflows/run.yml", "notFound", "unauthorized"],
    ];
    for (const [path, ...codes] of refusals) {
      const results = await flect.callTools(
        `Reach ${path}`,
        call("read_file", { path }),
        edit("Wrote", { path, content: "x" }),
      );
      assert.deepEqual(
        results.map(({ error }) => error.code),
        codes,
        path,
      );
      assert(results.every(({ help }) => help));
    }
    const [big, matches, huge, looping] = await flect.callTools(
      "Go too far",
      call("read_file", { path: "big.txt" }),
      call("search_files", { pattern: "line|never-read" }),
      edit("Too many", ...Array.from({ length: 201 }, (_, index) => ({ path: `src/${index}.ts`, content: "1" }))),
      check("test"),
    );
    assert.deepEqual([big.revision, big.next, matches.matches.length, matches.omitted], [1, 3277, 100, 49_900]);
    assert.deepEqual([huge.error.code, looping.error.code], ["invalid", "timedOut"]);
    await assert.rejects(
      flect.send("file.edit", { revision: 0, summary: "", edits: [{ path: "a.ts", content: "" }] }),
      { code: "conflict" },
    );
    await assert.rejects(flect.send("action.invoke", { id: "Add", revision: 0 }), { code: "conflict" });

    flect.model.script(check("test"));
    await flect.send("conversation.send", { text: "Stop this" });
    await eventually(async () =>
      assert.equal((await flect.send("conversation.read")).messages.at(-1).body.status, "running"),
    );
    await flect.click("Stop");
    assert.deepEqual(
      (await flect.turnEnds("Stop this")).map((body) => body.status ?? body.problem.code),
      ["failed", "cancelled"],
    );

    assert.deepEqual((await flect.send("canvas.snapshot")).nodes, before.nodes);
    assert.deepEqual(
      [(await flect.state()).revision, readFileSync(join(flect.scratch, "outside.txt"), "utf8")],
      [1, "never-read"],
    );
    assert.doesNotMatch(
      JSON.stringify(
        flect.model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role !== "assistant")),
      ),
      /never-read/,
    );
  },
);

inBothHosts("fifty edit cycles all go live in the same page", async (context, host) => {
  const flect = await openFlect(context, host, { files: notesApp() });
  await flect.typeInCanvas("Note", "through it all");
  const field = await flect.node("Note");
  const cycles = Array.from({ length: 50 }, (_, cycle) =>
    edit(`Cycle ${cycle}`, { path: "src/Title.tsx", content: TITLE.replace("</h1>", ` ${cycle}</h1>`) }),
  );
  const results = await flect.callTools("Go round", ...cycles);
  assert.deepEqual(
    results.map(({ status, revision }) => [status, revision]),
    cycles.map((_, cycle) => ["live", cycle + 2]),
  );
  await flect.canvasShows(/NOTES 49/);
  assert.deepEqual(await flect.node("Note"), field);
  await flect.click("Undo");
  await flect.canvasShows(/^NOTES$/m);
});
