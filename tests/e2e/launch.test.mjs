// Starting the executable, and who may reach it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { HOSTS, openFlect, temporaryFolder } from "../support/flect.mjs";
import { startModel } from "../support/model-server.mjs";
import { bareEnvironment, FLECT, start, writeFiles } from "../support/processes.mjs";
import { eventually } from "../support/waiting.mjs";
import { startDisplay } from "../support/window.mjs";

async function run(args, env) {
  const flect = start(FLECT, args, { env });
  return [await flect.finished, flect.output];
}

async function statusOf(url, headers = {}) {
  const sent = request(url, { headers }).end();
  const [response, socket] = await Promise.race([once(sent, "response"), once(sent, "upgrade")]);
  (socket ?? response).destroy();
  return response.statusCode;
}

if (process.platform === "linux" && process.arch === "x64") {
  test("only the window needs WebKitGTK", async () => {
    const env = { ...(await bareEnvironment(temporaryFolder())), LD_LIBRARY_PATH: temporaryFolder(), DISPLAY: ":0" };
    writeFiles(env.LD_LIBRARY_PATH, { "libwebkit2gtk-4.1.so.0": "", "libglib-2.0.so.0": "" });
    const server = start(FLECT, ["serve"], { env });
    assert.equal(await statusOf(await server.firstLine).finally(server.stop), 200);
    const [code, output] = await run(["app"], env);
    assert.match(output, /without WebKitGTK[\s\S]*flect serve/);
    assert.equal(code, 1);
  });
}

test("bare flect is the command line, and mistakes are explained", async () => {
  const env = await bareEnvironment(temporaryFolder());
  const cases = [
    [[], 0, /connected: false/],
    [["--help"], 0, /Usage: flect/],
    [["--version"], 0, /^flect \d/],
    [["nonsense"], 2, /unrecognized subcommand/],
    [["serve", join(env.HOME, "nowhere")], 1, /nowhere cannot be opened[\s\S]*Choose the folder/],
    [["serve", env.HOME], 1, /overlaps Flect's own data folder/],
    ...(process.platform === "linux" ? [[["app"], 1, /no display[\s\S]*flect serve/]] : []),
  ];
  for (const [args, code, text] of cases) {
    const [exit, output] = await run(args, env);
    assert.match(output, text);
    assert.equal(exit, code, output);
  }
});

test("serve answers only its private URL, Host and Origin, and only once for a data folder", async (context) => {
  const env = await bareEnvironment(temporaryFolder());
  const flect = start(FLECT, ["serve"], { env });
  context.after(() => flect.stop("SIGKILL"));
  const url = new URL(await flect.firstLine);
  assert.match(url.href, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{64}\/$/);
  const socket = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": 13,
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
  };
  const cases = [
    [url, {}, 200],
    [url.origin, {}, 404],
    [`${url.origin}/${"0".repeat(64)}/`, {}, 404],
    [url, { host: `elsewhere.example:${url.port}` }, 421],
    [url, { host: `guess.localhost:${url.port}` }, 421],
    [url, { origin: "http://elsewhere.example" }, 403],
    [`${url}socket`, socket, 403],
    [`${url}socket`, { ...socket, origin: `http://guess.localhost:${url.port}` }, 403],
    [`${url}socket`, { ...socket, origin: url.origin }, 101],
  ];
  for (const [address, headers, status] of cases)
    assert.equal(await statusOf(address, headers), status, JSON.stringify([address, headers]));

  const launchSocket = readFileSync(join(env.FLECT_HOME, "flect.lock"), "utf8");
  for (const folder of [env.FLECT_HOME, dirname(launchSocket)]) assert.equal(statSync(folder).mode & 0o777, 0o700);
  for (const command of ["serve", "app"]) {
    const [code, output] = await run([command], env);
    assert.deepEqual([code, /already running/.test(output)], [1, true], output);
  }
  assert.equal(await flect.stop(), 0);
});

if (HOSTS.includes("window")) {
  test("a key that arrives as the process ends does not crash it", async (context) => {
    // Stretches the moment between the C libraries' destructors and the end of the process.
    const source = `#include <stdlib.h>
      #include <unistd.h>
      static void linger(int status, void *unused) { write(1, "Lingering\\n", 10); sleep(2); }
      __attribute__((constructor)) static void load(void) { unsetenv("LD_PRELOAD"); on_exit(linger, 0); }`;
    const library = join(temporaryFolder(), "linger.so");
    execFileSync("cc", ["-shared", "-fPIC", "-xc", "-", "-o", library], { input: source });
    const { host } = await openFlect(context, "window", { environment: { LD_PRELOAD: library } });
    const lingers = () => assert.match(host.process.output, /Lingering/);
    const exited = host.process.stop();
    await Promise.race([exited, eventually(lingers, 5000).catch(() => {})]);
    await host.press("a");
    assert.equal(await exited, 0);
  });

  test("a second launch opens its folder in the first window, whose menus work from the canvas", async (context) => {
    const flect = await openFlect(context, "window");
    writeFiles(flect.folder, { "index.html": '<h1>Handed over</h1><input aria-label="Field">' });
    assert.deepEqual(await run(["app", flect.folder], flect.environment), [0, ""]);
    await flect.canvasShows(/Handed over/);
    await flect.typeInCanvas("Field", "in the app");
    await flect.host.press("Control+l");
    await eventually(async () =>
      assert(await flect.host.run(() => document.hasFocus() && document.activeElement.localName === "textarea")),
    );
    await flect.host.press("Control+n");
    await flect.phaseIs("empty");
  });

  test("from a terminal, flect app detaches and exits 0", async (context) => {
    const display = await startDisplay();
    context.after(() => display.stop());
    const env = { ...(await bareEnvironment(temporaryFolder())), ...display.environment, SHELL: "/bin/sh" };
    const inTerminal = (command) => start("/usr/bin/script", ["-qec", `'${FLECT}' ${command}`, "/dev/null"], { env });
    const escaped = inTerminal("app '/no\u009b2Jwhere\u202e'");
    await escaped.finished;
    assert.match(escaped.output, /no\\u009b2Jwhere\\u202e/);
    const refused = inTerminal("app /nowhere");
    assert.deepEqual([await refused.finished, /cannot be opened/.test(refused.output)], [1, true]);
    assert.equal(await inTerminal("app").finished, 0);
    const pid = Number(
      await eventually(() => display.xdotool("search", "--onlyvisible", "--name", "^Flect$", "getwindowpid")),
    );
    process.kill(pid);
    await eventually(() => assert.rejects(display.xdotool("search", "--name", "^Flect$")));
  });

  test("a key goes into the system's keyring, and comes back from it", async (context) => {
    const home = temporaryFolder();
    const env = { PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home };
    const bus = start("dbus-daemon", ["--session", "--nofork", "--print-address", `--address=unix:path=${home}/bus`], {
      env,
    });
    env.DBUS_SESSION_BUS_ADDRESS = await bus.firstLine;
    const keyring = start(
      "sh",
      ["-c", "exec gnome-keyring-daemon --foreground --unlock --components=secrets <<EOF\nsecret\nEOF"],
      { env },
    );
    context.after(() => Promise.all([keyring.stop(), bus.stop()]));
    const ownsName = [
      "--session",
      "--print-reply",
      "--dest=org.freedesktop.DBus",
      "/",
      "org.freedesktop.DBus.GetNameOwner",
      "string:org.freedesktop.secrets",
    ];
    await eventually(async () => assert.equal(await start("dbus-send", ownsName, { env }).finished, 0));

    const model = await startModel({ provider: "openai" });
    context.after(() => model.close());
    const flect = await openFlect(context, "chromium", {
      model: null,
      environment: { DBUS_SESSION_BUS_ADDRESS: env.DBUS_SESSION_BUS_ADDRESS },
    });
    assert.equal(
      (await flect.send("provider.connect", { provider: "openai", key: ` ${model.key}\n`, url: model.url })).key,
      "keyring",
    );
    await flect.reopen();
    assert.match((await flect.state()).model.active.id, /^openai\//);
    assert(!JSON.stringify(await flect.send("model.list")).includes(model.key));
    await flect.send("provider.disconnect", { provider: "openai" });
    await flect.reopen();
    assert.equal((await flect.state()).model.active, null);
  });
}
