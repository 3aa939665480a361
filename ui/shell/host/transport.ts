// The shell's only way to the runtime: Tauri IPC in the window, a WebSocket in a browser.

import type { Api, Event, Problem, Reply } from "../../generated/protocol";
import { createStore } from "../state/store";
import { openIpc } from "./native";
import { openSocket } from "./socket";

export type Command = { type: keyof Api };
export type Exchange = (command: Command) => Promise<Reply>;
type EventOf<Type> = Extract<Event, { type: Type }>;

export const inWindow = "__TAURI_INTERNALS__" in window;
export const connection = createStore<"opening" | "open" | "lost">("opening");

class CommandError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof CommandError) return error.problem;
  const message = error instanceof Error ? error.message : String(error);
  return { code: "internal", message, help: "Try again, or restart Flect." };
}

const listeners = new Set<(event: Event) => void>();

/** Returns a function that stops listening. */
export function onEvent<Type extends Event["type"]>(type: Type, handle: (event: EventOf<Type>) => void) {
  const listener = (event: Event) => {
    if (event.type === type) handle(event as EventOf<Type>);
  };
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

function receive(event: Event) {
  for (const listener of listeners) listener(event);
  // Only now, so that whatever catches up on reconnecting sees the new state.
  connection.set("open");
}

const exchange = (inWindow ? openIpc : openSocket)(receive, () => connection.set("lost"));

export async function send<Name extends keyof Api>(name: Name, input: Api[Name]["input"]) {
  const reply = await exchange({ ...input, type: name });
  if ("error" in reply) throw new CommandError(reply.error);
  return reply.ok as Api[Name]["output"];
}
