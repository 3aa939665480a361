// Flect in a browser: `flect serve` and a real Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { FLECT, start } from "./processes.mjs";

/** Unless it must be `whole`, this is the headless shell: the same engine, at two thirds of the cost. */
export function launchChromium({ whole } = {}) {
  const names = whole ? ["chromium"] : ["chromium-headless-shell", "chromium"];
  const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const places = [
    process.env.CHROMIUM,
    ...onPath,
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ];
  const executablePath = places.find((place) => place && existsSync(place));
  assert(executablePath, "Install Chromium, or set CHROMIUM to a Chrome executable.");
  // The whole browser gives each site a process without being asked.
  return chromium.launch({ executablePath, args: ["--disable-quic", "--site-per-process"] });
}

/** Sends commands over the shell's own socket, since a second socket would be a second tab. */
function shareSocket() {
  if (window !== top) return;
  let nextId = 1e9;
  window.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      window.sendCommand = (command) =>
        new Promise((resolve) => {
          const id = nextId++;
          const hear = ({ data }) => {
            if (!data.startsWith(`{"id":${id},`)) return;
            this.removeEventListener("message", hear);
            resolve(JSON.parse(data).reply);
          };
          this.addEventListener("message", hear);
          this.send(JSON.stringify({ id, command }));
        });
    }
  };
}

export async function openTab(browser, url, { dark = false } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme: dark ? "dark" : "light" });
  await page.addInitScript(shareSocket);
  await page.goto(url);
  return {
    page,
    run: (script, ...args) => page.evaluate(`(${script})(...${JSON.stringify(args)})`),
    click: (x, y) => page.mouse.click(x, y),
    move: (x, y) => page.mouse.move(x, y),
    async drag(from, to) {
      await page.mouse.move(...from);
      await page.mouse.down();
      await page.mouse.move(...to, { steps: 3 });
      await page.mouse.up();
    },
    async scroll(x, y) {
      await page.mouse.move(x, y);
      await page.mouse.wheel(0, 500);
    },
    type: (text) => page.keyboard.type(text),
    press: (key) => page.keyboard.press(key),
    screenshot: () => page.screenshot(),
  };
}

export async function openInChromium({ environment, args, dark, whole }) {
  const flect = start(FLECT, ["serve", ...args], { env: environment });
  const [url, browser] = await Promise.all([flect.firstLine, launchChromium({ whole })]);
  const stop = async (signal) => {
    const code = await flect.stop(signal);
    await browser.close();
    return code;
  };
  try {
    assert.match(url ?? "", /^http:/, flect.output);
    return {
      ...(await openTab(browser, url, { dark })),
      url,
      browser,
      process: flect,
      quit: () => stop("SIGINT"),
      kill: () => stop("SIGKILL"),
    };
  } catch (error) {
    await stop("SIGKILL");
    throw error;
  }
}
