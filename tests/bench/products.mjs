// Times GitHub's REST description, the largest OpenAPI document in common use.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { temporaryFolder } from "../support/flect.mjs";
import { repeat, withFlect } from "./control.mjs";
import { median, now, table } from "./measure.mjs";

const LIMIT_MS = 1000;
const DOCUMENT = "package/generated/api.github.com.json";

/** Prints its table, and returns what was missed. */
export async function measureProducts(browser, starts) {
  const cwd = temporaryFolder();
  const tarball = execFileSync("npm", ["pack", "--silent", "@octokit/openapi@24.0.0"], { cwd, encoding: "utf8" });
  execFileSync("tar", ["xzf", tarball.trim(), DOCUMENT], { cwd });
  const time = async ({ flect }) => {
    const started = now();
    await flect.send("connection.add", {
      name: "github",
      kind: "openApi",
      address: join(cwd, DOCUMENT),
      token: "a-made-up-token",
    });
    const connected = now();
    const { operations } = await flect.send("product.search", { query: "list repository issues" });
    assert(operations.some(({ id }) => id === "github.issues.list-for-repo"));
    return [connected - started, now() - connected];
  };
  const samples = await repeat(starts, () => withFlect(browser, time));
  const [connecting, searching] = [0, 1].map((index) => samples.map((sample) => sample[index]));
  const row = (name, times) => [name, `${median(times).toFixed(0)} ms (${Math.max(...times).toFixed(0)})`];
  const rows = [row("Connect", connecting), row("Search", searching)];
  console.log(`\n${table([`GitHub's description: median (worst of ${starts})`, "Flect"], rows)}`);
  return median(connecting) < LIMIT_MS ? [] : ["GitHub's description takes more than a second to load."];
}
