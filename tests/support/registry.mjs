// The stand-in npm registry for all tests: real tarballs, served on loopback.
//
// Tests have no network, so the tarballs are gathered beforehand:
//   node tests/support/registry.mjs prepare
//
// Tests in JavaScript call `startRegistry()`. Others run `node tests/support/registry.mjs serve`, which prints the
// URL, answers each line on stdin with the requests so far as one line of JSON, and ends when stdin does.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const FOLDER = join(ROOT, "target/test-registry");
const NAMES = [
  `@typescript/typescript-${process.platform}-${process.arch}`,
  "@types/react",
  "@types/react-dom",
  "csstype",
  "lucide-react",
];

function releases() {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "ui/package-lock.json"), "utf8"));
  return NAMES.map((name) => {
    const locked = packages[`node_modules/${name}`];
    if (!locked) throw new Error(`ui/package-lock.json has no ${name}`);
    const { version, integrity } = locked;
    return {
      spec: `${name}@${version}`,
      integrity,
      // The name that `npm pack` gives it.
      file: `${name.replace("@", "").replace("/", "-")}-${version}.tgz`,
      path: `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`,
    };
  });
}

/** The release's bytes, if `folder` has them and they are the locked ones. */
function readTarball(folder, { file, integrity }) {
  if (!existsSync(join(folder, file))) return undefined;
  const bytes = readFileSync(join(folder, file));
  return `sha512-${createHash("sha512").update(bytes).digest("base64")}` === integrity ? bytes : undefined;
}

function prepare() {
  const missing = releases().filter((release) => !readTarball(FOLDER, release));
  if (missing.length === 0) return;
  mkdirSync(FOLDER, { recursive: true });
  // Packed aside and then moved, so that a test running meanwhile never reads half a file.
  const staging = mkdtempSync(join(FOLDER, "staging-"));
  try {
    const options = ["--ignore-scripts", "--prefer-offline", "--loglevel=error"];
    const specs = missing.map(({ spec }) => spec);
    execFileSync("npm", ["pack", ...options, ...specs], { cwd: staging, stdio: ["ignore", "ignore", "inherit"] });
    for (const release of missing) {
      if (!readTarball(staging, release)) throw new Error(`${release.spec} is not what ui/package-lock.json pins`);
      renameSync(join(staging, release.file), join(FOLDER, release.file));
    }
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** `env` points Flect at this registry and away from the user's `.npmrc`. `requests` are the paths asked for. */
export async function startRegistry() {
  const tarballs = new Map();
  for (const release of releases()) {
    const bytes = readTarball(FOLDER, release);
    if (!bytes)
      throw new Error(`The test registry lacks ${release.spec}. Run: node tests/support/registry.mjs prepare`);
    tarballs.set(release.path, bytes);
  }

  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const tarball = tarballs.get(request.url);
    response.statusCode = tarball ? 200 : 404;
    response.setHeader("content-type", tarball ? "application/octet-stream" : "application/json");
    response.end(tarball ?? '{"error":"Not found"}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${server.address().port}/`;
  return {
    url,
    env: { npm_config_registry: url, npm_config_userconfig: join(FOLDER, "no-npmrc") },
    requests,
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
  const command = new Map(Object.entries({ prepare, serve })).get(process.argv[2]);
  if (!command) throw new Error("Usage: node tests/support/registry.mjs prepare|serve");
  await command();
}
