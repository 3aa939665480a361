// `fetch`, XMLHttpRequest and beacons, for other sites.
import { begin, errorOf, fromBase64, outsideUrl, toBase64 } from "./calls";

const MAX_BODY_BYTES = 32 << 20;
const WITHOUT_BODY = [101, 204, 205, 304];

export async function fetchOutside(url: URL, input: RequestInfo | URL, init?: RequestInit) {
  const request = new Request(input instanceof Request ? input : url, init);
  const { method, signal } = request;
  // Reading the body may add a content type.
  const [headers, body] = [[...request.headers], await request.arrayBuffer()];
  if (body.byteLength > MAX_BODY_BYTES) throw new TypeError(`A request's body is at most ${MAX_BODY_BYTES >> 20} MiB.`);
  signal.throwIfAborted();
  return new Promise<Response>((resolve, reject) => {
    let stream: ReadableStreamDefaultController;
    let untaken = 0;
    const take = () => {
      for (; untaken > 0; untaken--) call.say({ type: "taken" });
    };
    const chunks = new ReadableStream(
      { start: (it) => (stream = it), pull: take, cancel: () => call.abandon() },
      { highWaterMark: 16 },
    );
    const fail = (error: unknown) => {
      reject(error);
      stream.error(error);
    };
    const call = begin({ type: "fetch", method, url: url.href, headers, body: toBase64(body) }, (step) => {
      if (step.type === "head") {
        const response = new Response(WITHOUT_BODY.includes(step.status) ? null : chunks, {
          status: Math.min(Math.max(step.status, 200), 599),
          headers: step.headers,
        });
        resolve(
          Object.defineProperties(response, { url: { value: step.url }, redirected: { value: step.url !== url.href } }),
        );
      } else if (step.type === "bytes") {
        untaken++;
        stream.enqueue(fromBase64(step.base64));
        if ((stream.desiredSize ?? 0) > 0) take();
      } else if (step.type === "end") stream.close();
      else if (step.type === "failed") fail(errorOf(step.problem, TypeError));
    });
    signal.addEventListener("abort", () => {
      call.abandon();
      fail(signal.reason);
    });
  });
}

/** Once the answer is here, the browser's own request reads it from a blob, and so sends all the usual events. */
class BrokeredRequest extends XMLHttpRequest {
  #outside: { url: URL; method: string; headers: Headers; stop: AbortController; response?: Response } | null = null;

  override open(method: string, address: string | URL, ...rest: [isAsync?: boolean]) {
    const url = rest[0] === false ? null : outsideUrl(address);
    this.#outside?.stop.abort();
    this.#outside = url && { url, method, headers: new Headers(), stop: new AbortController() };
    super.open(url ? "GET" : method, url ? "data:," : address, ...(rest as [boolean]));
  }

  override setRequestHeader(name: string, value: string) {
    if (this.#outside) this.#outside.headers.append(name, value);
    else super.setRequestHeader(name, value);
  }

  override send(body?: Document | XMLHttpRequestBodyInit | null) {
    const outside = this.#outside;
    if (!outside) return super.send(body);
    const { url, method, headers, stop } = outside;
    const init = {
      method,
      headers,
      body: /^(?:get|head)$/i.test(method) ? null : (body as BodyInit),
      signal: stop.signal,
    };
    const read = async () => {
      outside.response = await fetchOutside(url, url, init);
      return URL.createObjectURL(await outside.response.blob());
    };
    const timeOut = () => {
      if (stop.signal.aborted) return;
      stop.abort();
      for (const type of ["timeout", "loadend"]) this.dispatchEvent(new ProgressEvent(type));
    };
    const timer = this.timeout > 0 ? setTimeout(timeOut, this.timeout) : undefined;
    const finish = (address: string) => {
      clearTimeout(timer);
      if (stop.signal.aborted) return;
      super.open("GET", address);
      super.send();
      this.addEventListener("loadend", () => URL.revokeObjectURL(address), { once: true });
    };
    read().then(finish, () => {
      outside.response = undefined;
      finish(`blob:${location.origin}/failed`);
    });
  }

  override abort() {
    const wasWaiting = this.#outside && !this.#outside.response;
    this.#outside?.stop.abort();
    super.abort();
    if (wasWaiting) for (const type of ["abort", "loadend"]) this.dispatchEvent(new ProgressEvent(type));
  }

  override get status() {
    return this.#outside?.response?.status ?? super.status;
  }

  override get responseURL() {
    return this.#outside?.response?.url ?? super.responseURL;
  }

  override getResponseHeader(name: string) {
    return this.#outside?.response ? this.#outside.response.headers.get(name) : super.getResponseHeader(name);
  }

  override getAllResponseHeaders() {
    const headers = this.#outside?.response?.headers;
    return headers
      ? [...headers].map(([name, value]) => `${name}: ${value}\r\n`).join("")
      : super.getAllResponseHeaders();
  }
}

export function brokerRequests() {
  const { fetch: fetchOwn } = window;
  const sendOwnBeacon = navigator.sendBeacon?.bind(navigator);
  window.fetch = (input, init) => {
    const url = outsideUrl(input instanceof Request ? input.url : input);
    return url ? fetchOutside(url, input, init) : fetchOwn(input, init);
  };
  window.XMLHttpRequest = BrokeredRequest;
  navigator.sendBeacon = (address, body) => {
    const url = outsideUrl(address);
    if (url) fetchOutside(url, url, { method: "POST", body }).catch(() => {});
    return url !== null || sendOwnBeacon(address, body);
  };
}
