// The page's only way out: the webview's message handler in the window, and a socket in a browser.
import type { FromCanvas, ToCanvas } from "../generated/protocol";

declare global {
  interface Window {
    ipc?: { postMessage(message: string): void };
  }
}

// Taken now, because an app may replace them.
const { parse, stringify } = JSON;

let hear: (message: ToCanvas) => void;
let post: (text: string) => void;

export function connect(listener: (message: ToCanvas) => void) {
  hear = listener;
  const { ipc } = window;
  if (ipc) {
    post = (text) => ipc.postMessage(text);
    return;
  }
  const socket = new WebSocket(`ws://${location.host}/@flect/link`);
  const waiting: string[] = [];
  post = (text) => (socket.readyState === socket.CONNECTING ? waiting.push(text) : socket.send(text));
  socket.onopen = () => {
    for (const text of waiting.splice(0)) socket.send(text);
  };
  socket.onmessage = (event) => receive(parse(event.data));
}

export function receive(message: ToCanvas) {
  hear(message);
}

/** `clean` is applied to every string in the message. */
export function send(message: FromCanvas, clean = (text: string) => text) {
  // Half of a surrogate pair is not valid JSON text, and would cost the whole message.
  post(stringify(message, (_key, value) => (typeof value === "string" ? clean(value).toWellFormed() : value)));
}
