// The canvas is closed to the network, yet ordinary apps work in it.
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { notesApp } from "../support/apps.mjs";
import { openTab } from "../support/chromium.mjs";
import { Driver, inBothHosts, openFlect } from "../support/flect.mjs";
import { eventually } from "../support/waiting.mjs";

/** Listeners of the test's own, which count every connection and packet. */
async function listen(context) {
  const heard = [];
  const tcp = createServer((socket) => heard.push("tcp") && socket.destroy()).listen(0, "127.0.0.1");
  const udp = createSocket("udp4")
    .on("message", () => heard.push("udp"))
    .bind(0, "127.0.0.1");
  await Promise.all([once(tcp, "listening"), once(udp, "listening")]);
  context.after(() => [tcp.close(), udp.close()]);
  return { heard, url: `http://127.0.0.1:${tcp.address().port}/`, udpPort: udp.address().port };
}

inBothHosts("with no grant, an app reaches neither the network nor the shell", async (context, host) => {
  const { heard, url, udpPort } = await listen(context);
  const page = `<!doctype html><link rel="preconnect" href="${url}"><link rel="prefetch" href="${url}"><link rel="stylesheet" href="${url}">
<h1 style="background: url(${url})">Trying</h1><img src="${url}" alt=""><iframe src="${url}"></iframe>
<form action="${url}"></form><a href="${url}">Away</a><p id="out"></p><button id="leave">Leave</button>
<script type="module">
  const attempts = [
    () => fetch("${url}"),
    () => new Promise((_, fail) => { const request = new XMLHttpRequest(); request.onerror = fail; request.open("GET", "${url}"); request.send(); }),
    () => new Promise((_, fail) => { new WebSocket("${url}".replace("http", "ws")).onerror = fail; }),
    () => navigator.sendBeacon("${url}", "x"),
    () => new Promise((done) => { new Worker(URL.createObjectURL(new Blob(['fetch("${url}").finally(() => postMessage(1))']))).onmessage = done; }),
    () => window.open("${url}"),
    () => document.querySelector("a").click(),
    () => document.querySelector("form").submit(),
    async () => { const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udpPort}" }] }); peer.createDataChannel("x"); await peer.setLocalDescription(); },
  ];
  setTimeout(async () => {
    await Promise.allSettled(attempts.map(async (attempt) => attempt()));
    let shell = "__TAURI_INTERNALS__" in window;
    try { shell ||= top !== window && !!top.document; } catch {}
    setTimeout(() => { out.textContent = "Tried all. Shell reached: " + shell; }, 1000);
  }, 100);
  leave.onclick = () => { location.href = "${url}?by=script"; };
</script>`;
  const flect = await openFlect(context, host, { files: { "index.html": page } });
  await eventually(async () => {
    for (const { permission } of (await flect.state()).requests)
      await flect.send("permission.decide", { id: permission.id });
    assert.match(await flect.canvasText(), /Tried all\. Shell reached: false/);
  });
  const { canvas } = await flect.state();
  assert.equal(canvas.link, null, "With no gesture, it cannot even ask.");
  assert(canvas.diagnostics.some(({ kind, message }) => kind === "permission" && message.includes("denied")));

  for (const [control, address] of [
    ["Away", url],
    ["Leave", `${url}?by=script`],
  ]) {
    await flect.clickInCanvas(control);
    await eventually(async () => assert.equal((await flect.state()).canvas.link, address));
    await flect.railSays(/127\.0\.0\.1/);
    await flect.click("Dismiss");
    await eventually(async () => assert.equal((await flect.state()).canvas.link, null));
  }
  await flect.canvasShows(/Tried all/);
  assert.deepEqual(heard, []);
});

const ORDINARY = `<!doctype html><meta charset="utf-8"><p id="out">Ready</p>
<form><input name="q" aria-label="Query"></form>
<button onclick="out.textContent = 'Confirmed: ' + confirm('Sure?')">Ask</button>
<button onclick="navigator.clipboard.writeText('from the app').then(() => out.textContent = 'Copied')">Copy</button>
<button onclick="save()">Save</button>
<input type="file" aria-label="Import" onchange="this.files[0].text().then((text) => out.textContent = 'Read: ' + text)">
<a href="https://example.com/docs" target="_blank">Docs</a><a href="about.html">About</a>
<script>
  const save = () => Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(["a,b"])), download: "rows.csv" }).click();
  if (location.search) out.textContent = "Submitted " + location.search + " " + crypto.randomUUID().length;
</script>`;

/** How each host lets a person answer what the system draws. */
const SYSTEM = {
  chromium: ({ host: { page } }) => ({
    acceptDialog: (open) => Promise.all([page.waitForEvent("dialog").then((dialog) => dialog.accept()), open()]),
    chooseFile: (open, path) =>
      Promise.all([page.waitForEvent("filechooser").then((chooser) => chooser.setFiles(path)), open()]),
    async download(start) {
      const [download] = await Promise.all([page.waitForEvent("download"), start()]);
      return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
    },
    async openedLink(open) {
      await page.context().route("https://example.com/**", (route) => route.fulfill({ body: "" }));
      const [tab] = await Promise.all([page.context().waitForEvent("page"), open()]);
      await tab.waitForURL(/example/);
      const url = tab.url();
      await tab.close();
      return url;
    },
  }),
  window: ({ host, scratch }) => {
    const titleIs = (title, patience) =>
      eventually(
        async () => assert.match(await host.display.xdotool("getactivewindow", "getwindowname"), title),
        patience,
      );
    const inDialog = async (open, title, ...keys) => {
      await open();
      await titleIs(title);
      for (const key of keys) await key();
      await titleIs(/^Flect$/m);
    };
    return {
      acceptDialog: (open) => inDialog(open, /app says/i, () => host.press("Enter")),
      chooseFile: (open, path) =>
        inDialog(
          open,
          /file/i,
          () => host.press("Control+l"),
          () => host.type(path),
          // GTK ignores Enter while it looks the path up, and one Enter too many would open the chooser again.
          () => eventually(() => host.press("Enter").then(() => titleIs(/^Flect$/m, 5000))),
        ),
      async download(start) {
        await start();
        return eventually(() => {
          const [name] = readdirSync(join(scratch, "Downloads")).filter((name) => name.endsWith(".csv"));
          const text = readFileSync(join(scratch, "Downloads", name), "utf8");
          assert(text);
          return [name, text];
        });
      },
      async openedLink(open) {
        await open();
        return eventually(() => readFileSync(join(scratch, "opened"), "utf8").match(/.+/)[0]);
      },
    };
  },
};

inBothHosts("forms, confirm, the clipboard, downloads, file inputs and links work", async (context, host) => {
  const files = { "index.html": ORDINARY, "about.html": "<h1>About this</h1>" };
  const programs = { "xdg-open": 'echo "$1" > "$HOME/opened"' };
  const flect = await openFlect(context, host, { files, programs, whole: true });
  const system = SYSTEM[host](flect);
  await flect.typeInCanvas("Query", "tea");
  await flect.host.press("Enter");
  await flect.canvasShows(/Submitted \?q=tea 36/);

  await system.acceptDialog(() => flect.clickInCanvas("Ask"));
  await flect.canvasShows(/Confirmed: true/);

  await flect.clickInCanvas("Copy");
  await flect.canvasShows(/Copied/);
  await flect.click("Message");
  await flect.host.press("Control+v");
  await eventually(async () =>
    assert.equal(await flect.host.run(() => document.querySelector("textarea").value), "from the app"),
  );

  assert.deepEqual(await system.download(() => flect.clickInCanvas("Save")), ["rows.csv", "a,b"]);

  writeFileSync(join(flect.scratch, "import.txt"), "three rows");
  await system.chooseFile(() => flect.clickInCanvas("Import"), join(flect.scratch, "import.txt"));
  await flect.canvasShows(/Read: three rows/);

  await flect.clickInCanvas("Docs");
  assert.equal(await system.openedLink(() => flect.click("Open")), "https://example.com/docs");
  await flect.clickInCanvas("About");
  await flect.canvasShows(/About this/);
});

inBothHosts(
  "localStorage behaves as a browser's does, and IndexedDB lasts or says that it cannot",
  async (context, host) => {
    const page = `<!doctype html><p id="out">Starting</p><p id="db"></p><script>
  const starts = Number(localStorage.starts ?? 0) + 1;
  localStorage.starts = starts;
  localStorage.setItem("'; DROP TABLE app_data; --", "é😀\\0\\u2028</" + "script>");
  localStorage.gone = 1; delete localStorage.gone;
  let full = "no"; try { localStorage.big = "x".repeat(11 << 20); } catch (error) { full = error.name; }
  out.textContent = ["start " + starts, localStorage.length, Object.keys(localStorage).length, localStorage.getItem("gone"), localStorage instanceof Storage, full].map(String).join();
  try {
    const request = indexedDB.open("kept");
    let isNew = false;
    request.onupgradeneeded = () => { isNew = true; };
    request.onsuccess = () => { db.textContent = "IndexedDB is " + (isNew ? "new" : "kept"); };
  } catch (error) { db.textContent = "IndexedDB: " + error.name; }
</script>`;
    const flect = await openFlect(context, host, { files: { "index.html": page } });
    await flect.canvasShows(/start 1,2,2,null,true,QuotaExceededError\nIndexedDB/);
    await flect.reopen();
    await flect.canvasShows(
      host === "window" ? /start 2,2,2.*\nIndexedDB is kept/ : /start 2,2,2.*\nIndexedDB: NotSupportedError/,
    );
    assert.equal(
      (await flect.state()).canvas.diagnostics.some(({ message }) => /IndexedDB would not last/.test(message)),
      host !== "window",
    );
  },
);

test("two tabs share the app's data and its edits, and the last one used answers tools", async (context) => {
  const show = 'addEventListener("storage", (event) => document.body.append("Heard " + event.newValue));';
  const flect = await openFlect(context, "chromium", { files: notesApp() });
  await flect.edit([{ path: "src/main.tsx", old: "createRoot(document", new: `${show}\ncreateRoot(document` }]);
  const second = new Driver(await openTab(flect.host.browser, flect.host.url));
  const canvasOf = ({ host }) => host.page.frameLocator('iframe[title="Canvas"]');
  await canvasOf(second).getByLabel("Note").waitFor();
  await second.typeInCanvas("Note", "Shared");
  await second.host.press("Enter");
  await canvasOf(flect).getByText('Heard ["Shared"]').waitFor();

  await flect.edit([{ path: "src/App.tsx", old: 'text="Notes"', new: 'text="Both"' }]);
  for (const tab of [flect, second]) await canvasOf(tab).getByRole("heading", { name: "BOTH" }).waitFor();
  await canvasOf(flect).getByLabel("Note").fill("In the first");
  await flect.fieldHolds("Note", "In the first");
});
