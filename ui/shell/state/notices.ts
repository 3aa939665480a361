import type { Problem } from "../../generated/protocol";
import { connection, onEvent, problemOf } from "../host/transport";
import { createStore } from "./store";

const NOTICE_MS = 6000;

export const notice = createStore<string | null>(null);
/** Stays until it is dismissed or the person does something else. */
export const failure = createStore<Problem | null>(null);

let noticeTimer: number | undefined;

export function mention(text: string) {
  notice.set(text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.set(null), NOTICE_MS);
}

export function report(error: unknown) {
  // A lost connection has a card of its own.
  if (connection.get() !== "lost") failure.set(problemOf(error));
}

/** Follows something that the person asked for, reports its failure, and says whether it worked. */
export async function attempt(action: Promise<unknown>): Promise<boolean> {
  notice.set(null);
  failure.set(null);
  try {
    await action;
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

onEvent("notice", ({ text }) => mention(text));
