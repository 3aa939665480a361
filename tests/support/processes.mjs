import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const FLECT = process.env.FLECT_EXECUTABLE ?? join(ROOT, "target/debug/flect");

/** Starts a program and keeps what it prints. `firstLine` is the first line of its output, if there is one. */
export function start(program, args, options = {}) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const started = { pid: child.pid, output: "", exited: once(child, "exit").then(([code, signal]) => code ?? signal) };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      started.output += chunk;
    });
  }
  const lines = createInterface({ input: child.stdout });
  started.firstLine = Promise.race([once(lines, "line"), once(lines, "close")]).then(([line]) => line);
  started.finished = Promise.all([started.exited, once(lines, "close")]).then(([code]) => code);
  started.stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return started.exited;
  };
  return started;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** All that Flect gets: an empty PATH, folders of its own, and local model servers that are not there. */
export async function bareEnvironment(folder) {
  const nobody = `http://127.0.0.1:${await freePort()}`;
  return {
    PATH: "",
    HOME: folder,
    TMPDIR: folder,
    FLECT_HOME: join(folder, "data"),
    FLECT_CONTROL_STATE_DIR: join(folder, "state"),
    OLLAMA_HOST: nobody,
    LMSTUDIO_BASE_URL: nobody,
  };
}
