// The real releases that the stand-in registry offers: those that our lock files pin.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../processes.mjs";

export const FOLDER = join(ROOT, "target/test-registry");
const FOR_TYPE_CHECKS = [
  `@typescript/typescript-${process.platform}-${process.arch}`,
  "@types/react",
  "@types/react-dom",
  "csstype",
  "lucide-react",
];

export const integrityOf = (bytes) => `sha512-${createHash("sha512").update(bytes).digest("base64")}`;

function lockedIn(folder) {
  const { packages } = JSON.parse(readFileSync(join(ROOT, folder, "package-lock.json"), "utf8"));
  return Object.entries(packages)
    .filter(([, { integrity }]) => integrity)
    .map(([place, entry]) => ({ name: place.split("node_modules/").at(-1), ...entry }));
}

const runsHere = ({ os = [process.platform], cpu = [process.arch], libc = ["glibc"] }) =>
  os.includes(process.platform) && cpu.includes(process.arch) && libc.includes("glibc");

/** With `tools`, also what only the benchmark's `npm install` asks for. */
export function releases({ tools = false } = {}) {
  const ui = lockedIn("ui");
  const all = [
    ...FOR_TYPE_CHECKS.map((name) => {
      const locked = ui.find((release) => release.name === name);
      if (!locked) throw new Error(`ui/package-lock.json has no ${name}`);
      return locked;
    }),
    ...lockedIn("tests/fixtures/registry"),
    ...lockedIn("tests/fixtures/shadcn").filter(({ dev }) => tools || !dev),
  ];
  return [...new Map(all.filter(runsHere).map((release) => [specOf(release), release])).values()];
}

export const specOf = ({ name, version }) => `${name}@${version}`;

/** The name that `npm pack` gives it. */
export const fileOf = ({ name, version }) => `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;

/** The release's bytes, if `folder` has them and they are the locked ones. */
export function readTarball(release, folder = FOLDER) {
  const path = join(folder, fileOf(release));
  const bytes = existsSync(path) ? readFileSync(path) : undefined;
  return bytes && integrityOf(bytes) === release.integrity ? bytes : undefined;
}

export function gather(options) {
  const missing = releases(options).filter((release) => !readTarball(release));
  if (missing.length === 0) return;
  mkdirSync(FOLDER, { recursive: true });
  // Packed aside and then moved, so that a test running meanwhile never reads half a file.
  const staging = mkdtempSync(join(FOLDER, "staging-"));
  try {
    // `cache add` downloads in parallel, which `pack` does not.
    for (const command of [["cache", "add"], ["pack"]]) {
      const args = [...command, "--ignore-scripts", "--prefer-offline", "--loglevel=error", ...missing.map(specOf)];
      execFileSync("npm", args, { cwd: staging, stdio: ["ignore", "ignore", "inherit"] });
    }
    for (const release of missing) {
      if (!readTarball(release, staging)) throw new Error(`${specOf(release)} is not what its lock file pins`);
      renameSync(join(staging, fileOf(release)), join(FOLDER, fileOf(release)));
    }
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
