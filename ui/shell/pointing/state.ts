import type { AppState } from "../../generated/protocol";
import { send } from "../host/transport";
import { appState, isShowing } from "../state/app";
import { report } from "../state/notices";
import { createStore } from "../state/store";

/** What the canvas is waiting for the person to do. */
export const pointing = createStore<"pick" | "editText" | null>(null);

export const canPoint = (state: AppState) => isShowing(state) && !state.canvas.preview;

/** The waiting command then answers with nothing, and that is what ends it here. */
export function cancelPointing() {
  if (pointing.get()) send("canvas.cancel", {}).catch(report);
}

export function togglePointing() {
  if (pointing.get()) cancelPointing();
  else if (canPoint(appState())) import("../rail/extras").then(({ pickElement }) => pickElement(), report);
}
