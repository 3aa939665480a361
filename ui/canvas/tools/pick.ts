// Lets the person point at an element, with the mouse or the keyboard. The app hears none of it.
import { describeElement, labelOf } from "./element";
import { isControl, isNamedByContent, pointing, roleOf, Sight, shownElements } from "./nodes";
import { ACCENT, fit, openOverlay } from "./overlay";

const SWALLOWED = ["pointerdown", "mousedown", "mouseup", "dblclick", "contextmenu", "keyup", "keypress"];
const LABEL_HEIGHT = 22;

/** The parts of an icon, and the icon of a button, are not what the person means. */
function meant(element: Element) {
  const whole = element.closest("svg") ?? element;
  return whole instanceof SVGElement && isControl(whole.parentElement && roleOf(whole.parentElement))
    ? (whole.parentElement as Element)
    : whole;
}

function elementAt(x: number, y: number) {
  let element = document.elementFromPoint(x, y);
  while (element?.shadowRoot) {
    const inner = element.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element && element !== document.documentElement ? meant(element) : null;
}

export function pick(signal: AbortSignal) {
  const overlay = openOverlay();
  const outline = overlay.add(
    "div",
    `border: 2px solid ${ACCENT}; border-radius: 3px; background: ${ACCENT}1a; box-shadow: 0 0 0 1px white`,
  );
  const label = overlay.add(
    "div",
    `max-width: 320px; padding: 0 7px; border-radius: 4px; background: ${ACCENT}; color: white; overflow: hidden;
     font: 500 12px/${LABEL_HEIGHT - 2}px system-ui, sans-serif; white-space: nowrap; text-overflow: ellipsis`,
  );
  label.setAttribute("role", "status");
  let current: Element | null = null;

  function highlight(element: Element | null) {
    if (element !== current) label.textContent = element ? labelOf(element) : "";
    current = element;
    outline.hidden = !element;
    label.style.opacity = element ? "1" : "0";
    if (!element) return;
    const box = element.getBoundingClientRect();
    fit(outline, box);
    const top = box.top > LABEL_HEIGHT ? box.top - LABEL_HEIGHT : Math.min(box.bottom + 2, innerHeight - LABEL_HEIGHT);
    Object.assign(label.style, {
      top: `${top}px`,
      left: `${Math.max(0, Math.min(box.left, innerWidth - label.offsetWidth))}px`,
    });
  }

  function step(by: number) {
    const stops = [...shownElements((element) => !isNamedByContent(roleOf(element)))].filter(
      (element) => roleOf(element) || element === current,
    );
    const sight = new Sight();
    const index = current
      ? stops.indexOf(current) + by
      : Math.max(
          stops.findIndex((stop) => sight.has(stop)),
          0,
        );
    const next = stops.at(index % stops.length) ?? null;
    next?.scrollIntoView({ block: "nearest", behavior: "instant" });
    highlight(next);
  }

  const listening = new AbortController();
  const take = <Type extends Event>(type: string, handle?: (event: Type) => void) => {
    const listener = (event: Event) => {
      event.preventDefault();
      event.stopImmediatePropagation();
      handle?.(event as Type);
    };
    addEventListener(type, listener, { capture: true, signal: listening.signal });
  };

  highlight(null);
  return new Promise<Element | null>((resolve) => {
    signal.addEventListener("abort", () => resolve(null));
    for (const type of SWALLOWED) take(type);
    take<PointerEvent>("pointermove", (event) => highlight(elementAt(event.clientX, event.clientY)));
    // A disabled control gets no click, so the choice is made on release and the click that follows is dropped.
    take("click");
    addEventListener("scroll", () => highlight(current), { capture: true, signal: listening.signal });
    take<KeyboardEvent>("keydown", ({ key, shiftKey }) => {
      if (key === "Escape") resolve(null);
      else if (key === "Enter" && current) resolve(current);
      else if (key === "ArrowDown" || key === "ArrowRight" || (key === "Tab" && !shiftKey)) step(1);
      else if (key === "ArrowUp" || key === "Tab") step(-1);
      else if (key === "ArrowLeft" && current !== document.body) highlight(current?.parentElement ?? current);
    });
    take<PointerEvent>("pointerup", (event) => setTimeout(resolve, 0, elementAt(event.clientX, event.clientY)));
  }).then((element) => {
    listening.abort();
    overlay.close();
    pointing.picked = element ?? pointing.picked;
    return element && describeElement(element);
  });
}
