// The page's only way out: the webview's message handler in the window, and a socket in a browser.
import type { FromCanvas, ToCanvas } from "../generated/protocol";

declare global {
  interface Window {
    ipc?: { postMessage(message: string): void };
  }
}

// Taken now, because an app may replace them.
const { parse, stringify } = JSON;

function findOuterPage() {
  try {
    return parent !== window && "__flect" in parent ? parent : null;
  } catch {
    return null;
  }
}

/** The app's own page that holds this one in a frame, if any. Only the outermost speaks to Flect. */
export const outerPage = findOuterPage();

let hear: (message: ToCanvas) => void;
let post = (_text: string) => {};
let isConnecting = () => false;

export function connect(listener: (message: ToCanvas) => void) {
  hear = listener;
  const { ipc } = window;
  if (ipc) {
    post = (text) => ipc.postMessage(text);
    return;
  }
  const socket = new WebSocket(`ws://${location.host}/@flect/link`);
  const waiting: string[] = [];
  isConnecting = () => socket.readyState === socket.CONNECTING;
  post = (text) => (isConnecting() ? waiting.push(text) : socket.send(text));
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

/** A dialog stops the page, and a socket that is still connecting would say so only afterwards. */
export function announceDialog() {
  if (!isConnecting()) return send({ type: "dialog", open: true });
  const request = new XMLHttpRequest();
  request.open("GET", "/@flect/dialog", false);
  request.send();
}
