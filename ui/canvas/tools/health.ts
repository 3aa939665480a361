// Looks for what makes a page that runs still hard to use.
import type { Finding, Severity } from "../../generated/protocol";
import { contrastOf } from "./contrast";
import { core } from "./core";
import { isControl, nameOf, ownText, roleOf, shownElements } from "./nodes";

/** A long page repeats itself, so its start says enough. */
const MAX_ELEMENTS = 3000;

export function checkHealth() {
  const findings = new Map<string, Finding>();
  const note = (element: Element, severity: Severity, rule: string, message: string) => {
    const frame = core.frameAt(element);
    const known = findings.get(JSON.stringify([rule, frame]));
    if (known) known.repeats++;
    else
      findings.set(JSON.stringify([rule, frame]), {
        error: { kind: "health", severity, message, frames: frame ? [frame] : [] },
        repeats: 0,
      });
  };
  if (!core.isStanding()) note(document.body, "error", "blank", "The app shows nothing.");

  const { clientWidth, scrollWidth } = document.documentElement;
  const sticksOut = (element: Element | null) =>
    element !== null && element.getBoundingClientRect().right > clientWidth + 1;
  let count = 0;
  for (const element of shownElements((element) => element.getAttribute("aria-hidden") !== "true")) {
    if (++count > MAX_ELEMENTS) break;
    if (
      scrollWidth > clientWidth &&
      (sticksOut(element) || spills(element, clientWidth)) &&
      !sticksOut(element.parentElement) &&
      !isClipped(element)
    ) {
      note(
        element,
        "error",
        "overflow",
        `This ${element.localName} makes the page scroll sideways at a width of ${clientWidth} px.`,
      );
    }
    if (element.getAttribute("aria-hidden") === "true") continue;
    const role = roleOf(element);
    if (isControl(role) && role !== "clickable" && !nameOf(element, role)) {
      note(element, "error", "name", `This ${role} has no name. Give it text, a label or an aria-label.`);
    }
    const contrast =
      ownText(element) && !element.closest(":disabled, [aria-disabled=true], svg") && contrastOf(element);
    if (contrast && contrast.ratio < contrast.needed) {
      note(
        element,
        "warning",
        "contrast",
        `This text has a contrast of ${Math.floor(contrast.ratio * 10) / 10}:1, and needs ${contrast.needed}:1.`,
      );
    }
  }
  return [...findings.values()];
}

/** Whether its own text runs past the edge, as a long word does. */
function spills(element: Element, edge: number) {
  const runsPast = element.getBoundingClientRect().left + element.scrollWidth > edge + 1;
  return runsPast && ownText(element) !== "" && getComputedStyle(element).overflowX === "visible";
}

function isClipped(element: Element) {
  for (let box = element.parentElement; box && box !== document.body; box = box.parentElement) {
    if (getComputedStyle(box).overflowX !== "visible") return true;
  }
  return false;
}
