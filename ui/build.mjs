// Builds the shell and the canvas runtime. Usage: node build.mjs OUT_DIR
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const out = resolve(process.argv[2]);
const shared = { absWorkingDir: here, bundle: true, minify: true, target: ["safari16.4", "chrome111", "firefox128"] };

/** esbuild makes a chunk for each set of lazy parts that share a module. If all import the shell, that is one set. */
const oneSharedChunk = {
  name: "one-shared-chunk",
  setup(build) {
    build.onLoad({ filter: /shell.(rail.(extras|panes|popups)|conversation.Markdown)\.tsx?$/ }, async ({ path }) => ({
      contents: `import "../main";${await readFile(path, "utf8")}`,
      loader: "tsx",
    }));
  },
};

await rm(out, { recursive: true, force: true });
const [{ metafile }, { outputFiles: styles }] = await Promise.all([
  build({
    ...shared,
    entryPoints: ["shell/main.tsx"],
    outdir: join(out, "shell"),
    format: "esm",
    splitting: true,
    jsx: "automatic",
    metafile: true,
    plugins: [oneSharedChunk],
  }),
  build({ ...shared, entryPoints: ["shell/styles/index.css"], write: false }),
  build({
    ...shared,
    entryPoints: {
      runtime: "canvas/main.ts",
      inspector: "canvas/tools/inspector.ts",
      camera: "canvas/tools/camera.ts",
      tester: "canvas/tools/tester.ts",
      document: "canvas/document/main.ts",
    },
    outdir: join(out, "canvas"),
    // Fake timers ask for these only under Node.
    external: ["timers", "timers/promises", "util"],
    format: "iife",
    // React Refresh exists only in its development build.
    define: { "process.env.NODE_ENV": '"development"' },
  }),
]);

// Each request delays the first drawing, so the page holds its styles, and names the chunk that its entry only imports.
const main = Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint === "shell/main.tsx");
const scripts = main.imports.map(({ path }) => `<script type="module" src="${basename(path)}"></script>`);
const page = await readFile(join(here, "shell/index.html"), "utf8");
const head = `${scripts.join("")}<style>${styles[0].text}</style></head>`;
await writeFile(join(out, "shell/index.html"), page.split("</head>").join(head));
await rm(join(out, "shell/main.js"));
