// A page's snapshot over MCP, beside Playwright MCP's of the same app in the same Chromium at the same size.
import assert from "node:assert/strict";
import { join } from "node:path";
import { temporaryFolder } from "../support/flect.mjs";
import { serveSite } from "../support/hosting.mjs";
import { eventually } from "../support/waiting.mjs";
import { beside, columns, counted, ROUNDS, repeat, report, scaled, timed } from "./measure.mjs";
import { connectMcp, installPeer, makeApp, withFlect } from "./running.mjs";

const PEER = ["@playwright/mcp", "0.0.88"];
const SIZES = [30, scaled(1000)];
const LIMIT = 0.5;

/** What a model is given to read. */
const textOf = ({ content }) => content.map(({ text }) => text).join("\n");
const componentsIn = (text) => new Set(text.match(/marker-\d+/g)).size;

async function compare(it, size, program) {
  const ours = () => it.mcp("flect_command", { command: { type: "canvas.snapshot" } });
  const first = textOf(await ours());
  const { viewport, omitted = 0 } = JSON.parse(first.split("\n")[0]);
  assert.match(first, /src\/cards\/Card0\.tsx:\d+.*\n.*"marker-0" :\d+$/m);

  const cwd = temporaryFolder();
  await it.flect.send("project.export", { format: "site", path: join(cwd, "site") });
  const args = [...program, `--viewport-size=${viewport.width}x${viewport.height}`];
  const playwright = await connectMcp(it, { command: process.execPath, args, cwd, env: { HOME: cwd } });
  await playwright("browser_navigate", { url: await serveSite(it, join(cwd, "site")) });
  const theirs = () => playwright("browser_snapshot");
  await eventually(async () => assert.equal(componentsIn(textOf(await theirs())), size));

  const rounds = columns(await repeat(ROUNDS, async () => [await timed(ours), await timed(theirs)])).map(columns);
  const times = rounds.map(([ms]) => ms);
  const texts = rounds.map(([, results]) => textOf(results.at(-1)));
  const bytes = texts.map((text) => [Buffer.byteLength(text)]);
  const [listed, all] = texts.map(componentsIn);
  const folds = first.match(/^ *folded /gm)?.length ?? 0;
  const name = `${counted(size)} components`;
  return [
    beside(`${name}: time`, times, LIMIT),
    beside(`${name}: size`, bytes, LIMIT, ([count]) => `${(count / 1000).toFixed(1)} KB`),
    [`${name}: how many it lists`, `${listed}; folds: ${folds}, omitted nodes: ${omitted}`, counted(all), "", ""],
  ];
}

export async function measureSnapshot(browser) {
  const { commandLine } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getInfo");
  const flags = ["--headless", "--isolated", "--no-sandbox", `--executable-path=${commandLine.split(" --")[0]}`];
  const program = [join(installPeer(...PEER), "cli.js"), ...flags];
  const rows = [];
  for (const size of SIZES)
    rows.push(...(await withFlect(browser, { app: makeApp(size) }, (it) => compare(it, size, program))));
  return report(["A snapshot over MCP", "Flect", `Playwright MCP ${PEER[1]}`, "Ratio", "Limit"], rows);
}
