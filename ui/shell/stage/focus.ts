import { focusWebview } from "../host/native";
import { inWindow } from "../host/transport";
import { report } from "../state/notices";
import { createStore } from "../state/store";

export function focusCanvas() {
  if (inWindow) focusWebview().catch(report);
  else document.querySelector<HTMLIFrameElement>("iframe.canvas")?.contentWindow?.focus();
}

/** The hidden copy can take the focus, though it never keeps it. */
export const focusWasStolen = () => document.activeElement?.matches(".hidden-copy");

/** Counts the times that it has taken the focus from this page. */
export const thefts = createStore(0);

/** An open menu would take a theft for the person leaving, so this must be the first to listen. */
export function interceptThefts() {
  window.addEventListener("blur", (event) => {
    if (!focusWasStolen()) return;
    event.stopImmediatePropagation();
    thefts.set(thefts.get() + 1);
  });
}
