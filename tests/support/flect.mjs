// One way to drive Flect in either host, with the real executable and real input.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { openInChromium } from "./chromium.mjs";
import { startModel } from "./model-server.mjs";
import { bareEnvironment, ROOT, writeFiles } from "./processes.mjs";
import { eventually } from "./waiting.mjs";
import { openInWindow } from "./window.mjs";

const OPENERS = { chromium: openInChromium, window: openInWindow };
/** The window is driven through X11, which a Mac lacks. */
export const HOSTS = process.platform === "linux" ? ["chromium", "window"] : ["chromium"];

/** Declares one test for each host. */
export function inBothHosts(name, body) {
  for (const host of HOSTS) test(`${name} (${host})`, (context) => body(context, host));
}

const TEMPORARY = realpathSync(mkdtempSync(join(tmpdir(), "flect-")));
process.once("exit", () => rmSync(TEMPORARY, { recursive: true, force: true }));

export const temporaryFolder = () => mkdtempSync(join(TEMPORARY, "t"));

/** Runs in the shell. The centre of the first control so named, or the `last`, that nothing covers. */
async function locateControl(name, last) {
  // A popup takes a frame or two to find its place.
  for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  const nameOf = (element) =>
    (element.getAttribute("aria-label") ?? element.labels?.[0]?.textContent ?? element.textContent).trim();
  const controls = [...document.querySelectorAll("button, textarea, input, [role^=menuitem], [role=option]")];
  const matches = (element) =>
    name.endsWith("*") ? nameOf(element).startsWith(name.slice(0, -1)) : nameOf(element) === name;
  const usable = controls.filter((control) => matches(control) && !control.closest("[inert], [aria-disabled=true]"));
  for (const element of last ? usable.reverse() : usable) {
    element.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    const centre = [x + width / 2, y + height / 2];
    if (element.contains(document.elementFromPoint(...centre))) return centre;
  }
  return null;
}

export class Driver {
  constructor(host) {
    this.host = host;
  }

  /** A command's output, or a thrown error with its `code`. */
  async send(type, input = {}) {
    const json = await this.host.run(
      (command) => window.sendCommand(JSON.parse(command)).then(JSON.stringify),
      JSON.stringify({ type, ...input }),
    );
    const reply = JSON.parse(json);
    if (reply.error) throw Object.assign(new Error(`${type}: ${reply.error.message}`), { code: reply.error.code });
    return reply.ok;
  }

  state() {
    return this.send("state.read");
  }

  /** Clicks a control of the shell. A name that ends in `*` is a prefix. */
  async click(name, { last = false } = {}) {
    let previous;
    const centre = await eventually(async () => {
      const [before, now] = [previous, await this.host.run(locateControl, name, last)];
      previous = now;
      assert(now, `The shell has no usable control named ${name}.`);
      assert.deepEqual(now, before, `${name} is still moving.`);
      return now;
    });
    await this.host.click(...centre);
  }

  async fill(name, text, which) {
    await this.click(name, which);
    await this.host.press("Control+a");
    await this.host.type(text);
    await eventually(async () => assert.equal(await this.host.run(() => document.activeElement.value), text));
  }

  railSays(pattern) {
    return eventually(async () => assert.match(await this.host.run(() => document.body.innerText), pattern));
  }

  /** Types a message, sends it, and waits for its turn to end. */
  async say(text) {
    await this.fill("Message", text);
    await this.host.press("Enter");
    await this.turnEnds(text);
  }

  /** The same, without the typing. */
  async ask(text, more = {}) {
    await this.send("conversation.send", { text, ...more });
    return this.turnEnds(text);
  }

  /** Returns what followed the message. */
  turnEnds(text) {
    return eventually(async () => {
      const bodies = (await this.send("conversation.read")).messages.map(({ body }) => body);
      const index = bodies.findLastIndex(({ type }) => type === "user");
      assert.equal(bodies[index]?.text, text);
      assert.equal((await this.state()).conversation.working, null);
      return (await this.send("conversation.read")).messages.slice(index + 1).map(({ body }) => body);
    }, 90_000);
  }

  async edit(edits) {
    return this.send("file.edit", { revision: (await this.state()).revision, summary: "Changed by a test", edits });
  }

  phaseIs(phase) {
    return eventually(async () => {
      const { canvas } = await this.state();
      assert.equal(canvas.phase, phase, JSON.stringify(canvas));
      return canvas;
    });
  }

  async canvasText() {
    return (await this.send("canvas.snapshot")).nodes.map(({ name }) => name ?? "").join("\n");
  }

  canvasShows(pattern) {
    return eventually(async () => assert.match(await this.canvasText(), pattern));
  }

  node(name) {
    return eventually(async () => {
      const { nodes } = await this.send("canvas.snapshot");
      const node = nodes.find((node) => node.name === name);
      assert(node, `The canvas has no ${name} among ${nodes.map((node) => node.name)}.`);
      return node;
    });
  }

  /** Where in the shell's page the middle of a canvas element is. */
  pointIn(name) {
    return eventually(async () => {
      const { box, viewport } = await this.send("canvas.element", { target: (await this.node(name)).id });
      const canvas = await this.host.run(() => document.querySelector(".canvas").getBoundingClientRect().toJSON());
      assert.deepEqual(
        [viewport.width, viewport.height],
        [canvas.width, canvas.height],
        "The canvas is not in its place yet.",
      );
      return [canvas.x + box.x + box.width / 2, canvas.y + box.y + box.height / 2];
    });
  }

  async clickInCanvas(name) {
    await this.host.click(...(await this.pointIn(name)));
  }

  async typeInCanvas(name, text) {
    await eventually(async () => {
      await this.clickInCanvas(name);
      const { id } = await this.node(name);
      assert.equal((await this.send("canvas.snapshot")).focus, id);
    });
    await this.host.type(text);
    await eventually(async () => {
      const { value, states } = await this.node(name);
      assert(value?.endsWith(text) || states === "password filled", `${name} holds ${value}.`);
    });
  }

  fieldHolds(name, text) {
    return eventually(async () => assert.equal((await this.node(name)).value, text));
  }

  /** The share of the canvas's pixels on the screen that are exactly `[red, green, blue]`. */
  async shareOf(color) {
    return shareOf(await this.host.screenshot(), color);
  }
}

export function shareOf(png, color) {
  const { data } = PNG.sync.read(png);
  let count = 0;
  for (let index = 0; index < data.length; index += 4)
    count += Number(color.every((value, channel) => data[index + channel] === value));
  return count / (data.length / 4);
}

class Flect extends Driver {
  constructor(opener, options) {
    super(null);
    Object.assign(this, options, { opener });
  }

  async open(args = []) {
    this.host = await this.opener({ environment: this.environment, args, dark: this.dark, whole: this.whole });
    await eventually(async () => assert.equal((await this.state()).model.searching, false));
  }

  async reopen({ kill = false } = {}) {
    const { host } = this;
    this.host = null;
    assert.equal(await (kill ? host.kill() : host.quit()), kill ? "SIGKILL" : 0, host.process.output);
    await this.open();
  }

  /** Saves files into the open folder, as an editor would. */
  save(files) {
    writeFiles(this.folder, files);
  }

  /** What the model was told in answer to its latest tool call. */
  static resultIn(request) {
    const { text } = request.messages.findLast(({ role }) => role === "tool");
    return JSON.parse(text.slice(text.indexOf("{")).split("\n")[0]);
  }

  /** Has the model make these calls, one a step, in one turn. Returns each one's result. */
  async callTools(text, ...steps) {
    const results = [];
    const first = this.model.requests.length;
    const asStep = (step) => (request) => {
      if (this.model.requests.length > first + 1) results.push(Flect.resultIn(request));
      return typeof step === "function" ? step(...results.toReversed()) : step;
    };
    this.model.script(...[...steps, { say: "Done." }].map(asStep));
    const ending = (await this.ask(text)).at(-1);
    assert.deepEqual(ending, { type: "reply", text: "Done." }, this.model.errors.join("\n"));
    return results;
  }
}

export const resultIn = Flect.resultIn;

/**
 * Opens Flect on a new data folder, with a scripted model unless `model` is null. With `files`, on a folder that holds
 * them, once its app is live. `programs` are shell scripts that stand for the desktop's own.
 * Bundled packages are shared between tests unless `cold` is set.
 */
export async function openFlect(
  context,
  host,
  { files, model = {}, programs, environment, cold, dark, whole, phase = "live" } = {},
) {
  const scratch = temporaryFolder();
  const server = model && (await startModel(model));
  const flect = new Flect(OPENERS[host], {
    scratch,
    dark,
    whole,
    model: server,
    folder: join(scratch, "my app"),
    environment: { ...(await bareEnvironment(scratch)), ...server?.env, ...environment },
  });
  context.after(async () => {
    if (process.env.FLECT_TEST_SCREENSHOTS && flect.host) {
      const name = `${context.name.replace(/\W+/g, "-")}.png`;
      writeFileSync(join(process.env.FLECT_TEST_SCREENSHOTS, name), await flect.host.screenshot());
    }
    await flect.host?.kill();
    await server?.close();
  });
  if (!cold) {
    const shared = join(ROOT, "target/test-bundles");
    for (const folder of [shared, join(scratch, "data/cache")]) mkdirSync(folder, { recursive: true });
    symlinkSync(shared, join(scratch, "data/cache/derived"));
  }
  for (const [name, script] of Object.entries(programs ?? {})) {
    flect.environment.PATH = join(scratch, "programs");
    mkdirSync(flect.environment.PATH, { recursive: true });
    writeFileSync(join(flect.environment.PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  if (files) flect.save(files);
  await flect.open(files ? [flect.folder] : []);
  if (files) await flect.phaseIs(phase);
  return flect;
}
