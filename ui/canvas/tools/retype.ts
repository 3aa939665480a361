// Lets the person retype an element's text where it stands. The app's own nodes are left alone, since React owns them.
import { describeElement } from "./element";
import { ACCENT, openOverlay } from "./overlay";

const PADDING = 4;
const MIN_WIDTH = 160;

export function retype(element: Element, signal: AbortSignal) {
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  const details = describeElement(element);
  const contents = new Range();
  contents.selectNodeContents(element);
  const { x, y, width, height } = contents.getBoundingClientRect();
  const overlay = openOverlay();
  const field = overlay.add(
    "textarea",
    `left: ${x - PADDING}px; top: ${y - PADDING}px; height: ${height + PADDING * 2}px; padding: ${PADDING}px;
     width: ${Math.min(Math.max(width * 1.25, MIN_WIDTH) + PADDING * 2, innerWidth - x)}px; border: 0; border-radius: 4px;
     outline: 2px solid ${ACCENT}; background: Canvas; color: CanvasText; resize: none; overflow: hidden; pointer-events: auto`,
  );
  const { fontFamily, fontSize, fontWeight, letterSpacing, colorScheme } = getComputedStyle(element);
  Object.assign(field.style, { fontFamily, fontSize, fontWeight, letterSpacing, colorScheme });
  field.setAttribute("aria-label", "New text");
  field.value = details.text;
  field.focus();
  field.select();

  const listening = new AbortController();
  return new Promise<string | null>((resolve) => {
    const options = { capture: true, signal: listening.signal };
    signal.addEventListener("abort", () => resolve(null));
    // The app's own shortcuts must not fire while the person types.
    for (const type of ["keyup", "keypress"])
      addEventListener(type, (event) => event.stopImmediatePropagation(), options);
    const onKey = (event: KeyboardEvent) => {
      event.stopImmediatePropagation();
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      resolve(event.key === "Enter" ? field.value : null);
    };
    addEventListener("keydown", onKey, options);
    addEventListener("pointerdown", (event) => event.composedPath().includes(field) || resolve(field.value), options);
    field.addEventListener("input", () => {
      field.style.height = `${field.scrollHeight}px`;
    });
  }).then((text) => {
    listening.abort();
    overlay.close();
    return text !== null && text.trim() !== details.text ? [details, text] : null;
  });
}
