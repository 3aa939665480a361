// Fast Refresh needs React's development build, which does costly bookkeeping for DevTools. The canvas has none.
import { noteJsxSources } from "./sources";

const INTERNALS = "__CLIENT_INTERNALS_DO_NOT_USE_OR_WARN_USERS_THEY_CANNOT_UPGRADE";

/** `load` runs the package `id`, and returns its exports. */
export function loadTuned(id: string, load: () => Record<string, unknown>) {
  if (id === "npm:react") {
    // React takes a stack trace for each element until it has taken this many.
    const never = { get: () => Number.POSITIVE_INFINITY, set() {} };
    Object.defineProperty(load()[INTERNALS] ?? {}, "recentlyCreatedOwnerStacks", never);
  } else if (id === "npm:react-dom/client") {
    // It logs every render to the browser's timeline if it finds this as it loads.
    const { timeStamp } = console;
    Object.assign(console, { timeStamp: undefined });
    try {
      load();
    } finally {
      console.timeStamp = timeStamp;
    }
  } else if (id === "npm:react/jsx-dev-runtime") {
    noteJsxSources(load());
  } else {
    load();
  }
}
