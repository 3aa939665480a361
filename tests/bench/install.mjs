// Times a shadcn/ui app from nothing installed to rendered. Both get their packages from one registry on loopback.
import { join } from "node:path";
import { temporaryFolder } from "../support/flect.mjs";
import { bareEnvironment, FLECT, start, writeFiles } from "../support/processes.mjs";
import { fixture } from "../support/projects.mjs";
import { gather } from "../support/registry/releases.mjs";
import { startRegistry } from "../support/registry.mjs";
import { flect, open, vite } from "./contenders.mjs";
import { median, table } from "./measure.mjs";

const LIMIT = 0.25;
const INSTALL = "npm install --no-audit --no-fund --no-update-notifier --silent";

/** Each start has a new home, and so an empty store or npm cache. */
const contenders = (registry) => [
  {
    ...flect,
    async prepare(app) {
      const env = { ...(await bareEnvironment(join(app, ".."))), ...registry.env };
      return () => start(FLECT, ["serve", app], { env });
    },
  },
  {
    ...vite,
    prepare(app) {
      const env = { PATH: process.env.PATH, HOME: join(app, ".."), ...registry.env };
      return () => start("sh", ["-c", `${INSTALL} && exec node_modules/.bin/vite --host 127.0.0.1`], { cwd: app, env });
    },
  },
];

async function timeStart(contender, registry, browser) {
  const app = join(temporaryFolder(), "app");
  writeFiles(app, fixture("shadcn"));
  const before = registry.downloads.length;
  const { startMs, close } = await open(contender, app, browser);
  await close();
  return { startMs, downloads: registry.downloads.length - before };
}

/** Prints its table, and returns what was missed. */
export async function measureInstall(browser, starts) {
  gather({ tools: true });
  const registry = await startRegistry({ tools: true });
  const runs = [[], []];
  try {
    for (let round = 0; round < starts; round++)
      for (const [index, contender] of contenders(registry).entries())
        runs[index].push(await timeStart(contender, registry, browser));
  } finally {
    await registry.close();
  }
  const times = runs.map((run) => run.map(({ startMs }) => startMs));
  const downloads = runs.map(([first]) => first.downloads);
  const ratio = median(times[0]) / median(times[1]);
  const spread = (times) => `${median(times).toFixed(0)} ms (${Math.max(...times).toFixed(0)})`;
  const rows = [
    ["Nothing installed to rendered", ...times.map(spread), ratio.toFixed(2)],
    ["Packages downloaded", ...downloads, (downloads[0] / downloads[1]).toFixed(2)],
  ];
  console.log(
    `\n${table([`A shadcn/ui app: median (worst of ${starts})`, "Flect", "npm install, Vite", "Ratio"], rows)}`,
  );
  return ratio <= LIMIT ? [] : [`Nothing installed to rendered takes more than ${LIMIT} of the time of npm and Vite.`];
}
