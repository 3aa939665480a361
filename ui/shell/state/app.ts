import type { AppState, Diagnostic } from "../../generated/protocol";
import { connection, onEvent } from "../host/transport";
import { createStore, useStore } from "./store";

/** Null until the first event. */
export const app = createStore<AppState | null>(null);
export const canvasAddress = createStore<string | null>(null);
export const hiddenAddress = createStore<string | null>(null);

onEvent("state", ({ state }) => app.set(state));
onEvent("canvasAddress", ({ url, hiddenUrl }) => {
  canvasAddress.set(url);
  hiddenAddress.set(hiddenUrl);
});

export function appState(): AppState {
  const state = app.get();
  if (!state) throw new Error("The state has not arrived yet.");
  return state;
}

export function useApp<Part>(select: (state: AppState) => Part): Part {
  return useStore(app, () => select(appState()));
}

/** Calls `react` with the first state, and with each one for which `key` is different. */
export function onStateChange(key: (state: AppState) => unknown, react: (state: AppState) => void) {
  let last: unknown;
  onEvent("state", ({ state }) => {
    const next = key(state);
    if (next === last) return;
    last = next;
    react(state);
  });
}

/** Events were missed while the connection was down. Returns a function that stops listening. */
export function onReconnect(catchUp: () => void) {
  let previous = connection.get();
  return connection.subscribe(() => {
    if (previous === "lost") catchUp();
    previous = connection.get();
  });
}

export const isWorking = (state: AppState) => state.conversation.working !== null;
export const isShowing = ({ canvas }: AppState) => ["live", "lastGood", "broken"].includes(canvas.phase);
export const inSafeMode = ({ canvas }: AppState) => canvas.phase === "safe";
export const isError = ({ severity }: Diagnostic) => severity === "error";
export const needsModel = ({ model }: AppState) => !model.active && !model.searching;
