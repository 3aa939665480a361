// Times a shadcn/ui app from nothing installed to rendered, and then in use. Both get their packages from one registry on loopback.
import { join } from "node:path";
import { temporaryFolder } from "../support/flect.mjs";
import { bareEnvironment, FLECT, start, writeFiles } from "../support/processes.mjs";
import { fixture } from "../support/projects.mjs";
import { gather } from "../support/registry/releases.mjs";
import { startRegistry } from "../support/registry.mjs";
import { flect, open, REOPEN, rowsOf, timeUse, vite } from "./contenders.mjs";
import { beside, columns, ROUNDS, repeat, report, STARTS } from "./measure.mjs";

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
      const script = `{ [ -d node_modules ] || ${INSTALL}; } && exec node_modules/.bin/vite --host 127.0.0.1`;
      return () => start("sh", ["-c", script], { cwd: app, env });
    },
  },
];

const PAGE = "src/pages/Index.tsx";

/** The fixture, with what the saves change. */
function shadcnApp() {
  const [app, files] = [join(temporaryFolder(), "app"), fixture("shadcn")];
  writeFiles(app, {
    ...files,
    [PAGE]: String(files[PAGE]).replace("Get started", "marker-0"),
    "src/index.css": `${files["src/index.css"]}\nh1 { --probe: 0; }\n`,
  });
  return app;
}

async function timeStart(contender, registry, browser) {
  const [app, before] = [shadcnApp(), registry.downloads.length];
  const { startMs, close } = await open(contender, app, browser);
  await close();
  return { app, startMs, downloads: registry.downloads.length - before };
}

export async function measureInstall(browser) {
  gather({ tools: true });
  const registry = await startRegistry({ tools: true });
  const both = (work) => repeat(2, (index) => work(contenders(registry)[index], index));
  try {
    const runs = columns(await repeat(STARTS, () => both((contender) => timeStart(contender, registry, browser))));
    const times = runs.map((run) => run.map(({ startMs }) => startMs));
    const [ours, theirs] = runs.map(([first]) => first.downloads);
    const use = { starts: Array(STARTS).fill(REOPEN), component: PAGE, saves: ROUNDS };
    const inUse = await both((contender, index) => timeUse(contender, runs[index][0].app, browser, use));
    return report(
      ["A shadcn/ui app", "Flect", "npm install, Vite", "Ratio", "Limit"],
      [
        beside("Nothing installed to rendered", times, LIMIT),
        ["Packages downloaded", ours, theirs, (ours / theirs).toFixed(2), ""],
        ...rowsOf(...inUse),
      ],
    );
  } finally {
    await registry.close();
  }
}
