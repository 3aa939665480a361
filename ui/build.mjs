// Builds the shell and the canvas runtime. Usage: node build.mjs OUT_DIR
import { copyFile, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const out = resolve(process.argv[2]);
const shared = { absWorkingDir: here, bundle: true, minify: true, target: ["safari16.4", "chrome111", "firefox128"] };

await rm(out, { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: ["shell/main.tsx"],
    outdir: join(out, "shell"),
    format: "esm",
    splitting: true,
    jsx: "automatic",
    loader: { ".svg": "file" },
  }),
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
await copyFile(join(here, "shell/index.html"), join(out, "shell/index.html"));
