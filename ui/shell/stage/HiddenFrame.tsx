import { useEffect } from "react";
import { focusWasStolen, thefts } from "./focus";

const WATCH_MS = 30;

/** Gives the focus back whenever the hidden copy takes it. Returns a function that stops. */
function guardFocus() {
  let holder = document.activeElement;
  let timer: number | undefined;

  function check() {
    clearTimeout(timer);
    if (!focusWasStolen()) holder = document.activeElement;
    else if (holder instanceof HTMLIFrameElement && holder.contentWindow) holder.contentWindow.focus();
    else {
      window.focus();
      if (holder instanceof HTMLElement) holder.focus({ preventScroll: true });
    }
    // This page hears nothing when the focus passes from one frame to another.
    if (document.activeElement instanceof HTMLIFrameElement) timer = setTimeout(check, WATCH_MS);
  }

  // A browser ignores a request for the focus while it is still moving it.
  function checkSoon() {
    clearTimeout(timer);
    timer = setTimeout(check);
  }

  check();
  window.addEventListener("focusin", check);
  window.addEventListener("blur", checkSoon);
  const unsubscribe = thefts.subscribe(checkSoon);
  return () => {
    clearTimeout(timer);
    window.removeEventListener("focusin", check);
    window.removeEventListener("blur", checkSoon);
    unsubscribe();
  };
}

/** The copy on which the agent tries things. It lies in view, because a browser stops drawing a frame that does not. */
export function HiddenFrame({ url }: { url: string }) {
  useEffect(guardFocus, []);
  return (
    <iframe
      key={url}
      className="hidden-copy"
      title="Hidden copy"
      src={url}
      inert
      aria-hidden
      tabIndex={-1}
      sandbox="allow-scripts allow-same-origin allow-forms"
      referrerPolicy="no-referrer"
    />
  );
}
