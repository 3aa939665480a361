// Notices what goes wrong in the page.
import type { DiagnosticKind, PageError } from "../generated/protocol";
import { send } from "./link";
import { passwordHider } from "./passwords";
import { frameAt } from "./sources";
import { framesOf } from "./stack";

const MAX_REPORTS_PER_BUILD = 20;
const MAX_MESSAGE_LENGTH = 8000;

const reported = new Set<string>();

export function describe(kind: DiagnosticKind, thrown: unknown, fallbackStack = ""): PageError {
  const stacks = [thrown instanceof Error ? (thrown.stack ?? "") : "", fallbackStack];
  const frames = stacks.map(framesOf).find((frames) => frames.length > 0) ?? framesOfEvent();
  const message = passwordHider()(asText(thrown)).slice(0, MAX_MESSAGE_LENGTH);
  // An app stands without a font or an image that it could not get.
  return {
    kind,
    severity: kind === "resource" ? "warning" : "error",
    message,
    frames,
  };
}

/** WebKit drops the frame of a function that ends in a call, as most handlers do. Their element is the next best place. */
function framesOfEvent() {
  const target = window.event?.target;
  const frame = target instanceof Element && frameAt(target);
  return frame ? [frame] : [];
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

/** Whether it is for something that the broker is then asked for instead. */
export const isRerouted = ({ effectiveDirective }: SecurityPolicyViolationEvent) =>
  /^(?:img|font|media|style)-src/.test(effectiveDirective);

/** `onException` also hears whether the error stopped one of the page's classic scripts as it loaded. */
export function watchErrors(onException: (error: PageError, atLoad: boolean) => void) {
  const onError = (event: ErrorEvent) => {
    // Browsers raise this about layout that settles a frame late. Nothing has failed.
    if (event.message.startsWith("ResizeObserver loop")) return;
    const place = `${event.filename}:${event.lineno}:${event.colno}`;
    onException(describe("exception", event.error ?? event.message, place), document.currentScript !== null);
  };
  addEventListener("error", onError);
  watchConsole();
  addEventListener("unhandledrejection", (event) => report(describe("rejection", event.reason)));
  addEventListener("securitypolicyviolation", (event) => {
    if (isRerouted(event)) return;
    const { blockedURI, sourceFile, lineNumber, columnNumber } = event;
    const why = event.effectiveDirective.startsWith("script-src")
      ? "import it as an npm package"
      : "frames, forms and workers have no network";
    const message = `Blocked ${blockedURI.split("?")[0]}: ${why}.`;
    report(describe("resource", message, `${sourceFile}:${lineNumber}:${columnNumber}`));
  });
}

function watchConsole() {
  for (const [method, severity] of [
    ["error", "error"],
    ["warn", "warning"],
  ] as const) {
    const original = console[method];
    console[method] = (...parts: unknown[]) => {
      original(...parts);
      const thrown = parts.find((part) => part instanceof Error);
      const error = describe("console", format(parts), thrown?.stack ?? new Error().stack);
      // React follows an uncaught error with this note, which adds nothing to it.
      if (!error.message.startsWith("An error occurred in")) report({ ...error, severity });
    };
  }
}

function format([first, ...rest]: unknown[]) {
  const next = (mark: string) => (rest.length === 0 ? mark : asText(rest.shift()).repeat(mark === "%c" ? 0 : 1));
  const start = typeof first === "string" ? first.replace(/%[sdifoOc]/g, next) : asText(first);
  return [start, ...rest.map(asText)].join(" ");
}
