// The four checks.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { call, check, edit, notesApp, places } from "../support/apps.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { start } from "../support/processes.mjs";
import { startRegistry } from "../support/registry.mjs";

const TESTS = `import { afterEach, describe, expect, it, vi } from "vitest";
import { total } from "./total";

describe("total", () => {
  afterEach(() => vi.useRealTimers());
  it.each([[[1, 2], 3], [[], 0]])("adds %j", (numbers, sum) => expect(total(numbers)).toBe(sum));
  it("has mocks, clocks and a copy of the data", async () => {
    const spy = vi.fn();
    vi.useFakeTimers();
    setTimeout(spy, 5000, { at: 1 });
    vi.advanceTimersByTime(5000);
    expect(spy).toHaveBeenCalledWith(expect.objectContaining({ at: 1 }));
    await expect(Promise.resolve(localStorage.notes)).resolves.toContain("Kept");
    localStorage.clear();
  });
  it("is wrong", () => {
    expect(total([2])).toEqual(3);
  });
  it.skip("is for later", () => {});
});
`;

inBothHosts("each check is acquired on first use, and an ordinary repair uses none", async (context, host) => {
  const registry = await startRegistry();
  context.after(() => registry.close());
  const files = notesApp({
    "src/total.ts": "export const total = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);\n",
    "src/total.test.ts": TESTS,
  });
  const flect = await openFlect(context, host, { files, environment: registry.env });
  await flect.typeInCanvas("Note", "Kept");
  await flect.host.press("Enter");

  const descendants = async () => {
    const listing = start("pgrep", ["-l", "-P", String(flect.host.process.pid)]);
    await listing.finished;
    return listing.output;
  };
  const before = await descendants();
  await flect.host.run(() =>
    new MutationObserver(() => {
      window.frameCount = Math.max(window.frameCount ?? 0, frames.length);
    }).observe(document, { subtree: true, childList: true }),
  );
  await flect.callTools(
    "Repair",
    edit("Broke it", { path: "src/Title.tsx", old: "<h1>", new: "<h1" }),
    call("read_diagnostics"),
    edit("Repaired it", { path: "src/Title.tsx", old: "<h1{", new: "<h1>{" }),
    async () => {
      assert.equal(await descendants(), before, "No process was started.");
      return check("build");
    },
  );
  assert.deepEqual([registry.requests, existsSync(join(flect.environment.FLECT_HOME, "packages"))], [[], false]);
  assert.equal(await flect.host.run(() => window.frameCount), host === "window" ? 0 : 1);

  const unhealthy = `export function Title({ text }: { text: number }) {
  return <>
    <h1 style={{ width: 3000 }}>{text}</h1>
    <button />
    <p style={{ color: "oklch(0.9 0 0)" }}>Faint</p>
  </>;
}`;
  const [, types, health, tests, , build] = await flect.callTools(
    "Check it",
    edit("Changed the title", { path: "src/Title.tsx", content: unhealthy }),
    check("types"),
    check("health"),
    check("test"),
    edit("Broke it", { path: "src/Title.tsx", old: "</>", new: "" }),
    check("build"),
  );
  assert.deepEqual(
    places(types).filter((place) => !place.includes(":7")),
    ["error type src/App.tsx:15"],
  );
  assert(registry.requests.length > 0);
  assert.deepEqual(places(health), [
    "error health src/Title.tsx:3",
    "error health src/Title.tsx:4",
    "warning health src/Title.tsx:5",
  ]);
  assert.deepEqual(
    [tests.summary, places(tests)],
    ["3 passed, 1 failed, 1 skipped.", ["error test src/total.test.ts:17"]],
  );
  assert.match(tests.diagnostics[0].message, /total > is wrong: AssertionError: expected 2 to deeply equal 3/);
  assert.match(places(build)[0], /^error compile src\/Title\.tsx:/);
  await flect.send("canvas.reload");
  await flect.canvasShows(/Kept/);
});
