// A download that goes wrong is explained, stores nothing, and can be tried again.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { tarball } from "../support/archives.mjs";
import { filesIn, json, openProject, pageShowing, registryFor } from "../support/projects.mjs";
import { integrityOf } from "../support/registry/releases.mjs";
import { eventually } from "../support/waiting.mjs";

const FILES = { "index.js": 'export default "Arrived";' };
const PACKED = { "package/package.json": "{}", "package/index.js": FILES["index.js"] };

async function openWithSoundPackage(context) {
  const registry = await registryFor(context);
  const stored = [registry.publish("sound", "1.0.0", { "index.js": 'export default "Sound";' })];
  const files = {
    ...pageShowing("told", 'import told from "sound";'),
    "package.json": json({ dependencies: { sound: "1" } }),
  };
  const flect = await openProject(context, files, { registry, cold: true });
  const storeIsSound = () => {
    const found = Object.values(filesIn(join(flect.environment.FLECT_HOME, "packages"))).map(integrityOf);
    assert.deepEqual(found.sort(), stored.toSorted());
  };
  const importOnly = (name) =>
    flect.edit([{ path: "main.js", content: pageShowing("told", `import told from "${name}";`)["main.js"] }]);

  async function failsWith(pattern) {
    const { diagnostics } = await eventually(async () => {
      const { canvas } = await flect.state();
      assert.equal(canvas.diagnostics.length, 1, JSON.stringify(canvas));
      return canvas;
    }, 90_000);
    assert.deepEqual([diagnostics[0].kind, diagnostics[0].line > 0], ["package", true]);
    assert.match(diagnostics[0].message, pattern);
    await eventually(async () => assert.equal((await flect.state()).fetching, null));
    await flect.canvasShows(/Sound|Arrived/);
    storeIsSound();
  }

  async function recovers(integrity) {
    registry.faults.clear();
    const { status, diagnostics } = await flect.send("canvas.reload");
    assert.deepEqual([status, diagnostics], ["live", []]);
    await flect.canvasShows(/Arrived/);
    stored.push(integrity);
    storeIsSound();
  }
  return { flect, registry, importOnly, failsWith, recovers };
}

// Together, since a stall takes half a minute to be called one.
describe("downloads", { concurrency: true }, () => {
  test("a registry that stalls shows as progress, holds nothing else up, and is given up on", async (context) => {
    const { flect, registry, importOnly, failsWith, recovers } = await openWithSoundPackage(context);
    const integrity = registry.publish("slow", "1.0.0", FILES);
    registry.faults.set("slow", "stall");
    const seenWaiting = async () => {
      await eventually(() => assert(registry.downloads.includes("slow@1.0.0")));
      await eventually(async () => assert.equal((await flect.state()).fetching?.underway, 1));
      await flect.canvasShows(/Sound/);
    };
    await Promise.all([importOnly("slow"), seenWaiting()]);
    await failsWith(/could not fetch slow@1\.0\.0 .* sent nothing/);
    await recovers(integrity);
  });

  test("a download that is cut short, or is of other contents", async (context) => {
    const { registry, importOnly, failsWith, recovers } = await openWithSoundPackage(context);
    const faults = { cut: /cut@1\.0\.0 .* cut short/, swap: /swap@1\.0\.0 does not have the expected digest/ };
    for (const [name, message] of Object.entries(faults)) {
      const integrity = registry.publish(name, "1.0.0", FILES);
      registry.faults.set(name, name);
      assert.equal((await importOnly(name)).status, "broken");
      await failsWith(message);
      await recovers(integrity);
    }
  });

  test("a tarball that is corrupt, or has a path that escapes", async (context) => {
    const { flect, registry, importOnly, failsWith } = await openWithSoundPackage(context);
    const whole = tarball(PACKED);
    const tarballs = {
      corrupt: [whole.subarray(0, whole.length - 30), /refused corrupt@1\.0\.0: it is corrupt/],
      climbing: [tarball({ ...PACKED, "package/../../escaped": "x" }), /refused climbing@1\.0\.0: .* leads outside/],
      rooted: [
        tarball({ ...PACKED, [join(flect.scratch, "escaped")]: "x" }),
        /refused rooted@1\.0\.0: .* leads outside/,
      ],
    };
    for (const [name, [bytes, message]] of Object.entries(tarballs)) {
      registry.publish(name, "1.0.0", bytes);
      assert.equal((await importOnly(name)).status, "broken");
      await failsWith(message);
    }
    assert(!readdirSync(flect.scratch, { recursive: true }).some((path) => path.endsWith("escaped")));
    registry.publish("whole", "1.0.0", whole);
    assert.equal((await importOnly("whole")).status, "live");
    await flect.canvasShows(/Arrived/);
  });
});
