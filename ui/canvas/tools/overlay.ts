// A layer above the app that its styles cannot reach and its snapshots leave out.
import { OVERLAY } from "./nodes";

export const ACCENT = "#0b6e8a";

export function openOverlay() {
  const host = document.createElement(OVERLAY);
  host.style.cssText = "all: initial; position: fixed; inset: 0; z-index: 2147483647; pointer-events: none";
  const root = host.attachShadow({ mode: "open" });
  // Outside a modal dialog nothing can be typed into, and only the top layer is drawn above one.
  const dialog = document.querySelector("dialog:modal");
  (dialog ?? document.documentElement).append(host);
  if (dialog) {
    host.popover = "manual";
    host.showPopover();
  }
  const add = <Tag extends "div" | "textarea">(tag: Tag, style: string) => {
    const element = root.appendChild(document.createElement(tag));
    element.style.cssText = `position: fixed; box-sizing: border-box; ${style}`;
    return element;
  };
  return { add, close: () => host.remove() };
}

export function fit(element: HTMLElement, { x, y, width, height }: DOMRect) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}
