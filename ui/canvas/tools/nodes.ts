// What one element is, to a person: its role, name, state and source.
import { computeAccessibleName, getRole } from "dom-accessibility-api";
import type { Node as PageNode } from "../../generated/protocol";
import { core } from "./core";

/** Flect shortens texts further once it has redacted them. A secret that was cut here might slip through. */
const MAX_TEXT = 600;
export const OVERLAY = "flect-overlay";

const CONTROL_ROLES =
  /^(?:button|link|checkbox|radio|switch|textbox|searchbox|combobox|listbox|slider|spinbutton|tab|option|treeitem|menuitem\w*)$/;
const PHRASING = /^(?:a|abbr|b|code|em|i|kbd|mark|s|small|span|strong|sub|sup|time|u)$/;
/** The fields that take a value in one form only. */
export const FORMATS: Record<string, string> = {
  number: "12.5",
  date: "2030-12-31",
  time: "23:59",
  month: "2030-12",
  "datetime-local": "2030-12-31T23:59",
};
const NEVER_SHOWN = new RegExp(`^(?:script|style|template|noscript|head|${OVERLAY})$`);
const ARIA_STATES = [
  "checked",
  "selected",
  "pressed",
  "expanded",
  "current",
  "invalid",
  "busy",
  "disabled",
  "required",
];

/** Differs from page to page, so that an id from another one is never taken for an element here. */
const prefix = Array.from({ length: 3 }, () => String.fromCharCode(97 + Math.random() * 26)).join("");
const ids = new WeakMap<Element, string>();
const elements = new Map<string, WeakRef<Element>>();
const forgetter = new FinalizationRegistry<string>((id) => elements.delete(id));
let count = 0;

export const pointing: { picked: Element | null } = { picked: null };

/** The nodes of an interface document go by the ids that it gives them. */
const DOCUMENT_NODE = "[data-flect-id]";

function documentNode(id: string) {
  const element = document.getElementById(id);
  return element?.matches(DOCUMENT_NODE) ? element : undefined;
}

export function idOf(element: Element) {
  if (element.matches(DOCUMENT_NODE)) return element.id;
  let id = ids.get(element);
  if (!id) {
    id = `${prefix}${++count}`;
    ids.set(element, id);
    elements.set(id, new WeakRef(element));
    forgetter.register(element, id);
  }
  return id;
}

export const isId = (text: string) => /^[a-z]{3}\d+$/.test(text);
export const isOwnId = (text: string) => elements.has(text) || documentNode(text) !== undefined;

export function byId(id: string) {
  const element = elements.get(id)?.deref() ?? documentNode(id);
  if (element?.isConnected) return element;
  throw new core.Refusal(
    "conflict",
    `The node ${id.slice(0, 40)} is not on this page any more.`,
    "Inspect the page again.",
  );
}

export function findTarget(target: string) {
  if (isId(target) || isOwnId(target)) return byId(target);
  try {
    const element = document.querySelector(target);
    if (element) return element;
  } catch {
    throw new core.Refusal("invalid", "That is neither a node's id nor a CSS selector.", "Use an id from a snapshot.");
  }
  throw new core.Refusal("notFound", "No element matches that selector.", "Use an id from a snapshot.");
}

const isClosed = (element: Element) => element instanceof HTMLDetailsElement && !element.open;

/** The children as they are drawn: those of an open shadow root, and what is put into a slot. */
export function childrenOf(element: Element): Element[] {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length > 0) return element.assignedElements();
  const children = [...(element.shadowRoot ?? element).children];
  return isClosed(element) ? children.filter((child) => child.localName === "summary") : children;
}

export function isShown(element: Element) {
  if (NEVER_SHOWN.test(element.localName)) return false;
  return element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === "contents";
}

/** Every element that is drawn, in order, without going into those that `enter` turns down. */
export function* shownElements(enter: (element: Element) => boolean = () => true) {
  const waiting: Element[] = [document.body];
  for (let element = waiting.pop(); element; element = waiting.pop()) {
    if (!isShown(element)) continue;
    yield element;
    if (enter(element)) for (const child of childrenOf(element).reverse()) waiting.push(child);
  }
}

/** Tells what is in view at one moment. It remembers, since neighbours share all of their ancestors. */
export class Sight {
  private readonly width = innerWidth;
  private readonly height = innerHeight;
  private readonly answers = new Map<Element, boolean>();
  private readonly clips = new Map<Element, DOMRect[]>();

  has(element: Element) {
    let answer = this.answers.get(element);
    if (answer === undefined) {
      const { top, bottom, left, right } = element.getBoundingClientRect();
      const hides = (clip: DOMRect) => bottom < clip.top || top > clip.bottom || right < clip.left || left > clip.right;
      const isOnScreen = bottom >= 0 && right >= 0 && top < this.height && left < this.width;
      answer = isOnScreen && !this.clipsAround(element).some(hides);
      this.answers.set(element, answer);
    }
    return answer;
  }

  /** The boxes of the scrolling elements that it is drawn in. */
  private clipsAround(element: Element): DOMRect[] {
    const parent = element.parentElement;
    if (!parent || parent === document.body) return [];
    let clips = this.clips.get(parent);
    if (!clips) {
      const scrolls = /auto|scroll/.test(getComputedStyle(parent).overflow);
      clips = [...this.clipsAround(parent), ...(scrolls ? [parent.getBoundingClientRect()] : [])];
      this.clips.set(parent, clips);
    }
    return clips.length > 0 && getComputedStyle(element).position === "fixed" ? [] : clips;
  }
}

export function focusedElement() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused === document.body ? null : focused;
}

export const collapse = (text: string) =>
  text
    .replace(/[ \t\r\n]+/g, " ")
    .trim()
    .slice(0, MAX_TEXT);

export function ownText(element: Element) {
  if (element instanceof HTMLTextAreaElement || isClosed(element)) return "";
  const nodes =
    element instanceof HTMLSlotElement ? element.assignedNodes() : (element.shadowRoot ?? element).childNodes;
  return collapse([...nodes].map((node) => (node instanceof Text ? node.data : " ")).join(""));
}

/** Text with only emphasis and links in it, which reads wrongly in pieces. */
export function isSentence(element: Element) {
  return (
    ownText(element) !== "" &&
    [...element.children].every((child) => PHRASING.test(child.localName) && child.childElementCount === 0)
  );
}

export function roleOf(element: Element) {
  const role = getRole(element);
  if (role && !/^(?:generic|presentation|none|rowgroup|document)$/.test(role)) return role;
  if (element instanceof HTMLInputElement) return /^(?:file|color)$/.test(element.type) ? "button" : "textbox";
  if (element.hasAttribute("contenteditable")) return "textbox";
  if (/^(?:canvas|video|audio|iframe)$/.test(element.localName)) return element.localName;
  const hasHandler =
    core.reactValue<{ onClick?: unknown }>(element, "Props")?.onClick || element.hasAttribute("onclick");
  return hasHandler ? "clickable" : ownText(element) ? "text" : null;
}

export const isControl = (role: string | null) => role === "clickable" || CONTROL_ROLES.test(role ?? "");
/** Whether its name already says all that is written inside it. */
export const isNamedByContent = (role: string | null) => role === "heading" || CONTROL_ROLES.test(role ?? "");

/** A heading, link or button that holds only text, and can have no label, needs no working out. */
function accessibleName(element: Element) {
  const isPlain = element.matches(":is(h1, h2, h3, h4, h5, h6, a, button):not([id], [role], [aria-hidden], label *)");
  const text = isPlain && element.childElementCount === 0 && !isLabelled(element) && element.textContent?.trim();
  return text || computeAccessibleName(element);
}

const isLabelled = (element: Element) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");

export function nameOf(element: Element, role: string | null) {
  if (role === "clickable") return collapse(element.textContent ?? "");
  const name =
    isNamedByContent(role) || role === "img" || isLabelled(element)
      ? accessibleName(element)
      : isSentence(element)
        ? (element.shadowRoot ?? element).textContent || ownText(element)
        : ownText(element);
  return collapse(name || element.getAttribute("placeholder") || "");
}

function fieldValue(element: Element) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (core.isPasswordField(element) || element.matches("[type=checkbox], [type=radio], [type=submit]")) return "";
  if (element.matches("input, textarea, progress, meter")) return String((element as HTMLInputElement).value);
  return element.getAttribute("aria-valuenow") ?? (element.hasAttribute("contenteditable") ? element.textContent : "");
}

function statesOf(element: Element, sight: Sight) {
  const states = ARIA_STATES.flatMap((state) => {
    const value = element.getAttribute(`aria-${state}`);
    if (value === "false") return state === "expanded" ? "collapsed" : [];
    return value === "mixed" ? value : value !== null ? state : [];
  });
  const native = { checked: ":checked", disabled: ":disabled", required: ":required", open: "[open]" };
  for (const [state, selector] of Object.entries(native)) if (element.matches(selector)) states.push(state);
  if (core.isPasswordField(element)) states.push(element.value ? "password filled" : "password empty");
  if (element instanceof HTMLInputElement && element.type in FORMATS) states.push(`type=${element.type}`);
  if (!sight.has(element)) states.push("offscreen");
  return states.join(" ");
}

export function describeNode(element: Element, role: string | null, depth: number, sight = new Sight()): PageNode {
  const { source, owners, isOutermost } = core.originOf(element);
  return {
    id: idOf(element),
    depth,
    role: role ?? "generic",
    name: nameOf(element, role) || undefined,
    value: collapse(fieldValue(element) ?? "") || undefined,
    states: statesOf(element, sight) || undefined,
    source,
    usedAt: isOutermost ? owners[0] : undefined,
  };
}
