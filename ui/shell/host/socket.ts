import type { Event, Reply } from "../../generated/protocol";
import type { Exchange } from "./transport";

type Frame = { id: number; reply: Reply } | { event: Event };

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const NOT_RUNNING: Reply = {
  error: { code: "unavailable", message: "Flect could not be reached.", help: "Start it, then try again." },
};

/** Keeps a socket open for as long as the page lives. While it is down, commands fail at once. */
export function openSocket(receive: (event: Event) => void, lost: () => void): Exchange {
  const address = new URL("socket", location.href).href.replace(/^http/, "ws");
  const waiting = new Map<number, (reply: Reply) => void>();
  let nextId = 1;
  let retryMs = FIRST_RETRY_MS;
  let socket: WebSocket;

  function open() {
    socket = new WebSocket(address);
    socket.onmessage = ({ data }) => {
      retryMs = FIRST_RETRY_MS;
      const frame: Frame = JSON.parse(data);
      if ("event" in frame) return receive(frame.event);
      waiting.get(frame.id)?.(frame.reply);
      waiting.delete(frame.id);
    };
    socket.onclose = () => {
      lost();
      for (const answer of waiting.values()) answer(NOT_RUNNING);
      waiting.clear();
      setTimeout(open, retryMs);
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    };
  }
  open();

  return (command) =>
    new Promise((answer) => {
      if (socket.readyState !== WebSocket.OPEN) return answer(NOT_RUNNING);
      const id = nextId++;
      waiting.set(id, answer);
      socket.send(JSON.stringify({ id, command }));
    });
}
