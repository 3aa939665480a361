// A popup's button is drawn at start and its content is fetched on the first press, so the two are joined here.

import { type RefObject, useEffect, useRef, useState } from "react";

const EDGE_GAP = 8;

export interface Popup {
  button: RefObject<HTMLButtonElement | null>;
  /** Closes it and leaves the focus where it is. */
  dismiss(): void;
  /** Closes it and puts the focus back on its button. */
  close(): void;
}

export function usePopup() {
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);

  useEffect(() => {
    // A click in the canvas never reaches this page, which only loses the focus.
    const dismiss = () => setOpen(false);
    window.addEventListener("blur", dismiss);
    return () => window.removeEventListener("blur", dismiss);
  }, []);

  const popup: Popup = {
    button,
    dismiss: () => setOpen(false),
    close() {
      setOpen(false);
      button.current?.focus();
    },
  };
  return { open, popup, buttonProps: { ref: button, "aria-expanded": open, onClick: () => setOpen(!open) } };
}

/** What the content of a Radix menu or popover needs in order to belong to `popup`. */
export function contentProps({ button, close }: Popup) {
  return {
    align: "start" as const,
    sideOffset: 4,
    // Nothing can be drawn over the window's canvas.
    collisionBoundary: button.current?.closest(".rail"),
    collisionPadding: EDGE_GAP,
    onEscapeKeyDown(event: Event) {
      event.preventDefault();
      close();
    },
    onCloseAutoFocus: (event: Event) => event.preventDefault(),
    onInteractOutside(event: Event) {
      // The button's own click closes it, and would otherwise open it again.
      if (event.target instanceof Node && button.current?.contains(event.target)) event.preventDefault();
    },
  };
}
