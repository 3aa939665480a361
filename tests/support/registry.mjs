// The stand-in npm registry for all tests: real tarballs and made-up ones, served on loopback.
//
// Tests have no network, so the real ones are gathered beforehand:
//   node tests/support/registry.mjs prepare
//
// Tests in JavaScript call `startRegistry()`. Others run `node tests/support/registry.mjs serve`, which prints the
// URL, answers each line on stdin with the requests so far as one line of JSON, and ends when stdin does.

import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { tarball } from "./archives.mjs";
import { FOLDER, fileOf, gather, integrityOf, releases, specOf } from "./registry/releases.mjs";

const pathOf = ({ name, version }) => `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`;
const byVersion = (a, b) => a.version.localeCompare(b.version, "en", { numeric: true });

/** The ways in which a tarball's download can go wrong. */
const FAULTS = {
  stall() {},
  swap: (response) => response.end(tarball({ "package/index.js": "export default 'Swapped';" })),
  cut(response, bytes) {
    response.setHeader("content-length", bytes.length);
    response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());
  },
};

/**
 * `env` points Flect or npm at this registry and away from the user's `.npmrc`. `requests` are the paths asked for,
 * and `downloads` the releases, as `name@version`. `faults` maps a package's name to a key of `FAULTS`.
 */
export async function startRegistry(options) {
  const offered = new Map();
  for (const release of releases(options)) {
    const file = join(FOLDER, fileOf(release));
    if (!existsSync(file))
      throw new Error(`The test registry lacks ${specOf(release)}. Run: node tests/support/registry.mjs prepare`);
    offered.set(pathOf(release), { release, read: () => readFileSync(file) });
  }

  function versionsOf(name) {
    const all = [...offered.values()].map(({ release }) => release).filter((release) => release.name === name);
    const listed = ({ integrity, dev, devOptional, optional, peer, ...manifest }) => [
      manifest.version,
      { ...manifest, dist: { integrity, tarball: new URL(pathOf(manifest), url) } },
    ];
    const latest = all.sort(byVersion).at(-1)?.version;
    return latest && { name, "dist-tags": { latest }, versions: Object.fromEntries(all.map(listed)) };
  }

  const [requests, downloads, faults] = [[], [], new Map()];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const { release, read } = offered.get(request.url) ?? {};
    response.setHeader("content-type", release ? "application/octet-stream" : "application/json");
    if (release) {
      downloads.push(specOf(release));
      return faults.has(release.name) ? FAULTS[faults.get(release.name)](response, read()) : response.end(read());
    }
    const versions = versionsOf(request.url.slice(1).replace(/%2f/i, "/"));
    response.statusCode = versions ? 200 : 404;
    response.end(JSON.stringify(versions ?? { error: "Not found" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${server.address().port}/`;
  return {
    url,
    env: { npm_config_registry: url, npm_config_userconfig: join(FOLDER, "no-npmrc") },
    requests,
    downloads,
    faults,
    /** Offers a made-up package. `files` are by their paths in it, or are the whole tarball. Returns its integrity. */
    publish(name, version, files, manifest = {}) {
      const own = { name, version, type: "module", ...manifest };
      const inPackage = () => Object.entries({ "package.json": JSON.stringify(own), ...files });
      const bytes = Buffer.isBuffer(files)
        ? files
        : tarball(Object.fromEntries(inPackage().map(([path, text]) => [`package/${path}`, text])));
      const release = { ...own, integrity: integrityOf(bytes) };
      offered.set(pathOf(release), { release, read: () => bytes });
      return release.integrity;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function serve() {
  const registry = await startRegistry();
  console.log(registry.url);
  for await (const _ of createInterface({ input: process.stdin })) console.log(JSON.stringify(registry.requests));
  await registry.close();
}

if (
  process.argv[1] &&
  existsSync(process.argv[1]) &&
  realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)
) {
  const command = new Map(Object.entries({ prepare: gather, serve })).get(process.argv[2]);
  if (!command) throw new Error("Usage: node tests/support/registry.mjs prepare|serve");
  await command();
}
