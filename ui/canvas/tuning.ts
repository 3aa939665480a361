// Fits React's development build, which Fast Refresh needs, and Preact to the canvas.
import { followPreact } from "./preact";
import { currentRun } from "./running";
import { noteJsxSources } from "./sources";

const INTERNALS = "__CLIENT_INTERNALS_DO_NOT_USE_OR_WARN_USERS_THEY_CANNOT_UPGRADE";

/** `load` runs the package `id`, and returns its exports. */
export function loadTuned(id: string, load: () => Record<string, unknown>) {
  const file = id.replace(/^npm:([^/@]+)@[^/]+/, "$1");
  if (file === "react/index.js") {
    // React takes a stack trace for each element until it has taken this many.
    const never = { get: () => Number.POSITIVE_INFINITY, set() {} };
    const react = load();
    Object.defineProperty(react[INTERNALS] ?? {}, "recentlyCreatedOwnerStacks", never);
    keepContexts(react);
  } else if (file === "react-dom/client.js") {
    // It logs every render to the browser's timeline if it finds this as it loads.
    const { timeStamp } = console;
    Object.assign(console, { timeStamp: undefined });
    try {
      load();
    } finally {
      console.timeStamp = timeStamp;
    }
  } else if (file === "react/jsx-dev-runtime.js" || file.startsWith("preact/jsx-runtime/dist/")) {
    noteJsxSources(load());
  } else if (file.startsWith("preact/dist/")) {
    followPreact(load());
  } else {
    load();
  }
}

/** A module that runs again gets the contexts that it made before. New ones would remount all that is inside them. */
function keepContexts(react: Record<string, unknown>) {
  const create = react.createContext as (value: unknown) => object;
  const contexts = new Map<string, object>();
  react.createContext = (value: unknown) => {
    const run = currentRun();
    if (!run) return create(value);
    const key = `${run.id} ${run.contexts++}`;
    const context = contexts.get(key) ?? create(value);
    contexts.set(key, context);
    return Object.assign(context, { _currentValue: value, _currentValue2: value });
  };
}
