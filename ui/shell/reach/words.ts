import type { Asker, Role, Scope, Span } from "../../generated/protocol";

export const ASKERS: Record<Asker, string> = {
  app: "This app",
  agent: "The agent",
  outside: "An outside program",
  extension: "An extension",
};
export const SPANS: Record<Span, string> = { once: "Allow once", untilQuit: "Until I quit", always: "Always" };
export const ROLES: Record<Role, string> = { app: "While it uses an app for you", shaper: "While it builds an app" };

export const siteOf = (origin: string) => origin.replace(/^https:\/\//, "");

/** Completes "wants to …". */
export function describeScope({ kind, name, effect }: Scope) {
  if (kind === "origin") return `${effect === "read" ? "load from" : "send data to"} ${siteOf(name)}`;
  return `${effect === "read" ? "read from" : "make a change in"} ${name.split(".")[0]}`;
}
