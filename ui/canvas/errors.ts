// Notices what goes wrong in the page.
import type { DiagnosticKind, PageError } from "../generated/protocol";
import { send } from "./link";
import { framesOf } from "./stack";

const MAX_REPORTS_PER_BUILD = 20;
const MAX_MESSAGE_LENGTH = 8000;

const reported = new Set<string>();

export function describe(kind: DiagnosticKind, thrown: unknown, fallbackStack = ""): PageError {
  const frames = framesOf(thrown instanceof Error ? (thrown.stack ?? "") : "");
  const message = asText(thrown).slice(0, MAX_MESSAGE_LENGTH);
  return { kind, message, frames: frames.length > 0 ? frames : framesOf(fallbackStack) };
}

export function asText(value: unknown) {
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** Tells Flect of an error that leaves the app standing, once. */
export function report(error: PageError) {
  const key = JSON.stringify([error.message, error.frames[0]]);
  if (reported.has(key) || reported.size >= MAX_REPORTS_PER_BUILD) return;
  reported.add(key);
  send({ type: "error", error });
}

export function forgetReports() {
  reported.clear();
}

/** `onException` also hears whether the error stopped one of the page's classic scripts as it loaded. */
export function watchErrors(onException: (error: PageError, atLoad: boolean) => void) {
  const onError = (event: Event) => {
    if (!(event instanceof ErrorEvent)) return reportMissing(event.target);
    // Browsers raise this about layout that settles a frame late. Nothing has failed.
    if (event.message.startsWith("ResizeObserver loop")) return;
    const place = `${event.filename}:${event.lineno}:${event.colno}`;
    onException(describe("exception", event.error ?? event.message, place), document.currentScript !== null);
  };
  addEventListener("error", onError, true);
  addEventListener("unhandledrejection", (event) => report(describe("rejection", event.reason)));
  addEventListener("securitypolicyviolation", ({ blockedURI, sourceFile, lineNumber, columnNumber }) => {
    const message = `Blocked ${blockedURI.split("?")[0]}: the canvas has no network.`;
    report(describe("resource", message, `${sourceFile}:${lineNumber}:${columnNumber}`));
  });
}

function reportMissing(target: EventTarget | null) {
  const { src, href } = target as { src?: unknown; href?: unknown };
  const url = src || href;
  if (typeof url === "string" && url.startsWith(`${location.origin}/`)) {
    report(describe("resource", `Could not load ${new URL(url).pathname}.`));
  }
}
