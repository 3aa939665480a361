// WebSocket and EventSource, for other sites.
import type { CallStep } from "../../generated/protocol";
import { begin, fromBase64, type OpenCall, outsideUrl, toBase64 } from "./calls";
import { fetchOutside } from "./fetch";

const RECONNECT_MS = 3000;

class Connection extends EventTarget {
  readonly url: string;
  readyState = 0;

  constructor(url: URL) {
    super();
    this.url = url.href;
    for (const type of ["open", "message", "error", "close"]) {
      this.addEventListener(type, (event) => {
        const handler: unknown = Reflect.get(this, `on${type}`);
        if (typeof handler === "function") handler.call(this, event);
      });
    }
  }
}

class Socket extends Connection {
  binaryType: BinaryType = "blob";
  protocol = "";
  bufferedAmount = 0;
  #call: OpenCall;
  /** A blob takes time to read, and what is sent after it must not overtake it. */
  #sent: Promise<unknown> = Promise.resolve();

  constructor(url: URL, protocols: string | string[] = []) {
    super(url);
    Object.assign(this, { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 });
    this.#call = begin({ type: "socket", url: url.href, protocols: [protocols].flat() }, (step) => this.#hear(step));
  }

  #hear(step: CallStep) {
    if (step.type === "head") {
      [this.readyState, this.protocol] = [1, step.headers[0]?.[1] ?? ""];
      this.dispatchEvent(new Event("open"));
    } else if (step.type === "text" || step.type === "bytes") {
      this.#call.say({ type: "taken" });
      const bytes = step.type === "bytes" ? fromBase64(step.base64) : new Uint8Array();
      const data = step.type === "text" ? step.text : this.binaryType === "blob" ? new Blob([bytes]) : bytes.buffer;
      this.dispatchEvent(new MessageEvent("message", { data }));
    } else {
      this.readyState = 3;
      if (step.type !== "end") this.dispatchEvent(new Event("error"));
      const closing =
        step.type === "end" ? { code: step.code ?? 1005, reason: step.reason, wasClean: true } : { code: 1006 };
      this.dispatchEvent(new CloseEvent("close", closing));
    }
  }

  send(data: string | Blob | BufferSource) {
    if (this.readyState === 0) throw new DOMException("The socket is not open yet.", "InvalidStateError");
    const bytes = typeof data === "string" ? null : new Blob([data]).arrayBuffer();
    this.#sent = this.#sent.then(async () =>
      this.#call.say(bytes ? { type: "bytes", base64: toBase64(await bytes) } : { type: "text", text: String(data) }),
    );
  }

  close(code?: number, reason = "") {
    const state = this.readyState;
    if (state > 1) return;
    this.readyState = 2;
    if (state === 0) this.#call.abandon();
    this.#sent.then(() =>
      state === 0 ? this.#hear({ type: "taken" }) : this.#call.say({ type: "end", code: code ?? null, reason }),
    );
  }
}

class Events extends Connection {
  #stop = new AbortController();
  #lastEventId = "";

  constructor(url: URL) {
    super(url);
    Object.assign(this, { CONNECTING: 0, OPEN: 1, CLOSED: 2 });
    this.#listen(url);
  }

  async #listen(url: URL) {
    const headers = { accept: "text/event-stream", ...(this.#lastEventId && { "last-event-id": this.#lastEventId }) };
    const answer = await fetchOutside(url, url, { headers, signal: this.#stop.signal }).catch((error) => error);
    const body = answer instanceof Response && answer.status === 200 && answer.body;
    const isRefused = answer instanceof Response ? !body : answer.code === "unauthorized";
    if (body) {
      this.readyState = 1;
      this.dispatchEvent(new Event("open"));
      await this.#read(body.getReader()).catch(() => {});
    }
    if (this.#stop.signal.aborted) return;
    this.readyState = isRefused ? 2 : 0;
    this.dispatchEvent(new Event("error"));
    if (!isRefused) setTimeout(() => this.#listen(url), RECONNECT_MS);
  }

  async #read(reader: ReadableStreamDefaultReader<Uint8Array>) {
    const decoder = new TextDecoder();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const blocks = (rest + decoder.decode(chunk.value, { stream: true })).split(/\r?\n\r?\n/);
      rest = blocks.pop() ?? "";
      for (const block of blocks) {
        const field = (name: string) =>
          [...block.matchAll(new RegExp(`^${name}: ?(.*)$`, "gm"))].map(([, value]) => value);
        const [lines, type = "message"] = [field("data"), field("event").at(-1)];
        this.#lastEventId = field("id").at(-1) ?? this.#lastEventId;
        if (lines.length > 0)
          this.dispatchEvent(new MessageEvent(type, { data: lines.join("\n"), lastEventId: this.#lastEventId }));
      }
    }
  }

  close() {
    this.readyState = 2;
    this.#stop.abort();
  }
}

export function brokerStreams() {
  for (const [name, Brokered] of [
    ["WebSocket", Socket],
    ["EventSource", Events],
  ] as const) {
    const construct = (Own: new (...all: unknown[]) => object, [address, more]: [unknown, never]) => {
      const url = outsideUrl(address);
      return url ? new Brokered(url, more) : new Own(address, more);
    };
    const Own = window[name] as Parameters<typeof construct>[0];
    const isEither = (it: unknown) =>
      [Brokered, Own].some(({ prototype }) => Object.prototype.isPrototypeOf.call(prototype, it as object));
    Object.defineProperty(Own, Symbol.hasInstance, { value: isEither });
    Reflect.set(window, name, new Proxy(Own, { construct }));
  }
}
