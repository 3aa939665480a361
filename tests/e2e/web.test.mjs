// An app's own requests to other origins.
import assert from "node:assert/strict";
import { test } from "node:test";
import { WebSocketServer } from "ws";
import { openControlled } from "../support/cli.mjs";
import { inBothHosts, openFlect } from "../support/flect.mjs";
import { listen } from "../support/hosting.mjs";
import { answer, nextRequest } from "../support/services.mjs";
import { eventually } from "../support/waiting.mjs";

/** A page with a button for each of `actions`, which are bodies of async functions that may call `show`. */
const pageWith = (actions, head = "") => ({
  "index.html": `<!doctype html><meta charset="utf-8">${head}<h1 id="out">Ready</h1>
${Object.keys(actions)
  .map((name) => `<button id="${name}">${name}</button>`)
  .join("")}
<script>
  const show = (text) => { out.textContent = text; };
  ${Object.entries(actions)
    .map(([name, body]) => `${name}.onclick = () => (async () => { ${body} })().catch(() => show("${name} failed"));`)
    .join("\n")}
</script>`,
});

async function startSite(context, answers, prepare) {
  const seen = [];
  const reply = (request, response) => {
    seen.push(`${request.method} ${request.url}`);
    (answers[request.url] ?? (() => response.end(`${request.method} answered`)))(response);
  };
  return { seen, origin: new URL(await listen(context, reply, prepare)).origin };
}

inBothHosts("an allowed origin is read, streamed and written to, until that is revoked", async (context, host) => {
  const other = await startSite(context, {});
  let stream;
  const answers = {
    "/away": (response) => response.writeHead(302, { location: `${other.origin}/` }).end(),
    "/stream": (response) => {
      stream = response;
      response.write("one");
    },
  };
  const echo = (server) =>
    new WebSocketServer({ server }).on("connection", (socket) =>
      socket.on("message", (text) => socket.send(`${text} back`)),
    );
  const { origin, seen } = await startSite(context, answers, echo);
  const files = pageWith({
    Read: `show(await (await fetch("${origin}/")).text())`,
    Ask: `const it = new XMLHttpRequest(); it.onload = () => show("XHR " + it.status); it.open("GET", "${origin}/"); it.send()`,
    Away: `show(await (await fetch("${origin}/away")).text())`,
    Post: `show(await (await fetch("${origin}/", { method: "POST", body: "a letter" })).text())`,
    Talk: `const it = new WebSocket("${origin.replace("http", "ws")}"); it.onopen = () => it.send("hello"); it.onmessage = ({ data }) => show(data); it.onclose = () => show("Closed")`,
    Flow: `const reader = (await fetch("${origin}/stream")).body.getReader(); for (;;) show(new TextDecoder().decode((await reader.read()).value))`,
  });
  const flect = await openFlect(context, host, { files, model: null });
  await flect.clickInCanvas("Read");
  await flect.railSays(/This app wants to load from http:\/\/127\.0\.0\.1:\d+\s+That is on this computer/);
  assert.deepEqual(seen, []);
  const reading = await answer(flect, `read ${origin}`, "always");
  await flect.canvasShows(/GET answered/);
  await flect.clickInCanvas("Ask");
  await flect.canvasShows(/XHR 200/);

  await flect.clickInCanvas("Away");
  await answer(flect, `read ${other.origin}`);
  await flect.canvasShows(/Away failed/);
  assert.deepEqual(other.seen, []);

  await flect.clickInCanvas("Post");
  assert.match((await nextRequest(flect)).detail, /POST \/ a letter/);
  assert(!seen.includes("POST /"));
  const writing = await answer(flect, `write ${origin}`, "untilQuit");
  await flect.canvasShows(/POST answered/);
  await flect.clickInCanvas("Talk");
  await flect.canvasShows(/hello back/);
  await flect.send("permission.revoke", { id: writing.id });
  await flect.canvasShows(/Closed/);

  await flect.clickInCanvas("Flow");
  await flect.canvasShows(/^one/);
  stream.write("two");
  await flect.canvasShows(/^two/);
  await flect.send("permission.revoke", { id: reading.id });
  await flect.canvasShows(/Flow failed/);
  await eventually(() => assert(stream.destroyed));
});

inBothHosts("scripts, sheets and pictures load once their origin is allowed", async (context, host) => {
  const typed = (type, body) => (response) => response.writeHead(200, { "content-type": type }).end(body);
  const { origin, seen } = await startSite(context, {
    "/a.js": typed("text/javascript", "window.word = 'scripted';"),
    "/a.css": typed("text/css", "h1 { width: 123px }"),
    "/a.svg": typed("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>'),
  });
  const files = pageWith(
    { Look: "show([window.word, out.offsetWidth, document.images[0].naturalWidth].join())" },
    `<script src="${origin}/a.js"></script><link rel="stylesheet" href="${origin}/a.css"><img src="${origin}/a.svg" alt="">`,
  );
  const flect = await openFlect(context, host, { files, model: null });
  await nextRequest(flect);
  assert.deepEqual([seen, (await flect.state()).requests.length], [[], 1]);
  await answer(flect, `read ${origin}`, "untilQuit");
  await eventually(async () => {
    await flect.clickInCanvas("Look");
    assert.match(await flect.canvasText(), /scripted,123,8/);
  });
});

inBothHosts("requests queue, time out and reconnect as a browser's do", async (context, host) => {
  let feeds = 0;
  const { origin } = await startSite(context, {
    "/stall": () => {},
    "/feed": (response) => (++feeds === 1 ? response.destroy() : response.write("data: news\n\n")),
  });
  const files = pageWith({
    Many: `show((await Promise.all(Array.from({ length: 150 }, () => fetch("${origin}/")))).length + " answers")`,
    Wait: `const it = new XMLHttpRequest(); it.open("GET", "${origin}/stall"); it.timeout = 50; it.ontimeout = () => show("Late"); it.send()`,
    Feed: `const it = new EventSource("${origin}/feed"); it.onmessage = ({ data, target }) => show(data + " " + (target instanceof EventSource))`,
  });
  const flect = await openFlect(context, host, { files, model: null });
  await flect.clickInCanvas("Many");
  await answer(flect, `read ${origin}`, "untilQuit");
  await flect.canvasShows(/150 answers/);
  await flect.clickInCanvas("Wait");
  await flect.canvasShows(/Late/);
  await flect.clickInCanvas("Feed");
  await flect.canvasShows(/news true/);
});

test("a name that leads to a private address is refused, though it was allowed", async (context) => {
  const { origin, seen } = await startSite(context, {});
  // On Linux, scripts/test adds the name to the hosts file that the tests see.
  const named = origin.replace("127.0.0.1", process.platform === "linux" ? "inside.test" : "broadcasthost");
  const files = pageWith({ Read: `await fetch("${named}").catch((error) => show(error.message))` });
  const flect = await openFlect(context, "chromium", { files, model: null });
  await flect.clickInCanvas("Read");
  await answer(flect, `read ${named}`, "always");
  await flect.canvasShows(/leads to the private address/);
  assert.deepEqual(seen, []);
});

inBothHosts("Flect's own ports are never offered", async (context, host) => {
  const { flect, cli } = await openControlled(context, host, { files: pageWith({}), model: null });
  const ports = [cli.descriptor.url, ...(host === "chromium" ? [flect.host.page.url()] : [])].map(
    (url) => new URL(url).port,
  );
  const urls = ports.flatMap((port) =>
    ["127.0.0.1", "localhost", "app.localhost"].map((host) => `http://${host}:${port}/`),
  );
  const attempt = `show((await Promise.all(${JSON.stringify(urls)}.map((url) => fetch(url).then(() => "reached", () => "refused")))).join(" "))`;
  await flect.edit([{ path: "index.html", content: pageWith({ Reach: attempt })["index.html"] }]);
  await flect.clickInCanvas("Reach");
  await flect.canvasShows(new RegExp(`^refused( refused){${urls.length - 1}}`));
  assert.deepEqual((await flect.send("permission.list")).permissions, []);
});
