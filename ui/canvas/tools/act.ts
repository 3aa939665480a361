// Clicks, types and presses keys. Events made by a script have few default actions, so the usual ones are done here.
import type { Question } from "../../generated/protocol";
import { core } from "./core";
import {
  byId,
  FORMATS,
  focusedElement,
  isControl,
  isId,
  isOwnId,
  isShown,
  nameOf,
  roleOf,
  shownElements,
} from "./nodes";

const BUBBLING = { bubbles: true, cancelable: true, composed: true };
const MODIFIERS = {
  Control: "ctrlKey",
  Ctrl: "ctrlKey",
  Meta: "metaKey",
  Cmd: "metaKey",
  Alt: "altKey",
  Shift: "shiftKey",
};
const KEY_CODES: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  " ": 32,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
};

/** Long enough for a game that looks at held keys once a frame. */
const KEY_HOLD_MS = 50;

/** Where the focus would be, while the real one is the person's, in another window. */
let pretended: HTMLElement | null = null;

/** Returns what the page told whoever was using it, in dialogs and in refusing a form. */
export async function act({ id, value, key }: Extract<Question, { type: "act" }>) {
  const element = findControl(id);
  if (element.matches(":disabled, [aria-disabled=true]") || element.closest("[inert]") || isBehindDialog(element)) {
    throw new core.Refusal("rejected", "That control is disabled, or is behind a dialog.", "Do what enables it first.");
  }
  core.endProbation();
  core.forgetReports();
  const refusals: string[] = [];
  const onInvalid = ({ target }: Event) => {
    const field = target as HTMLInputElement;
    refusals.push(`The form was not sent. ${nameOf(field, roleOf(field))}: ${field.validationMessage}`);
  };
  addEventListener("invalid", onInvalid, true);
  try {
    if (element !== document.body) element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const callsEnd = core.watchCalls();
    focus(element);
    if (value !== null) enter(element, value);
    else if (key === null) click(element);
    await core.settle();
    if (key !== null) await press(element, key);
    await callsEnd();
    await core.settle();
  } finally {
    removeEventListener("invalid", onInvalid, true);
  }
  return [...core.takeDialogs(), ...refusals.slice(0, 10)];
}

/** An empty target is whatever has the focus. */
function findControl(target: string) {
  if (target === "") return (pretended?.isConnected ? pretended : (focusedElement() ?? document.body)) as HTMLElement;
  if (isOwnId(target)) return byId(target) as HTMLElement;
  const canBeUsed = (role: string | null) => isControl(role) || role === "canvas";
  const named = [...shownElements()].filter((element) => {
    const role = roleOf(element);
    return (canBeUsed(role) || element.hasAttribute("aria-label")) && nameOf(element, role) === target;
  });
  const usable = named.filter((element) => canBeUsed(roleOf(element)));
  const matches = usable.length > 0 ? usable : named;
  if (matches.length === 1) return matches[0] as HTMLElement;
  if (matches.length === 0 && isId(target)) return byId(target) as HTMLElement;
  const count = matches.length === 0 ? "No control has" : `${matches.length} controls have`;
  throw new core.Refusal(
    matches.length === 0 ? "notFound" : "invalid",
    `${count} that name.`,
    "List the actions, and use an id.",
  );
}

function isBehindDialog(element: Element) {
  const modal = [...document.querySelectorAll("dialog:modal, [aria-modal=true]")].findLast(isShown);
  // A menu that belongs to the dialog may be drawn outside it.
  return (
    modal !== undefined &&
    element !== document.body &&
    !modal.contains(element) &&
    !element.closest("[role=menu], [role=listbox]")
  );
}

/** Taking the real focus from another window would cost the person their place in the message box. */
function focus(element: HTMLElement | null) {
  if (element === pretended) return;
  const fire = (target: HTMLElement | null, own: string, bubbling: string) => {
    target?.dispatchEvent(new FocusEvent(own));
    target?.dispatchEvent(new FocusEvent(bubbling, BUBBLING));
  };
  const previous = pretended;
  pretended = null;
  if (previous) Reflect.deleteProperty(previous, "blur");
  fire(previous, "blur", "focusout");
  if (document.hasFocus()) return element?.focus({ preventScroll: true });
  pretended = element && Object.assign(element, { blur: () => focus(null) });
  fire(element, "focus", "focusin");
}

function click(element: HTMLElement) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const at = { ...BUBBLING, view: window, clientX: x + width / 2, clientY: y + height / 2, detail: 1 };
  for (const [phase, buttons] of [
    ["down", 1],
    ["up", 0],
  ] as const) {
    element.dispatchEvent(
      new PointerEvent(`pointer${phase}`, { ...at, buttons, pointerType: "mouse", isPrimary: true }),
    );
    element.dispatchEvent(new MouseEvent(`mouse${phase}`, { ...at, buttons }));
  }
  element.dispatchEvent(new MouseEvent("click", at));
}

function enter(element: HTMLElement, value: string) {
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.disabled);
    const option = options.find(({ label }) => label === value) ?? options.find((option) => option.value === value);
    const labels = () =>
      options
        .slice(0, 30)
        .map(({ label }) => label)
        .join(", ");
    if (!option) throw new core.Refusal("notFound", "The menu has no such option.", `Choose one of: ${labels()}.`);
    core.setValue(element, option.value);
  } else if (element instanceof HTMLInputElement && /^(?:checkbox|radio)$/.test(element.type)) {
    if (value !== "true" && value !== "false")
      throw new core.Refusal("invalid", "That control is on or off.", "Give true or false.");
    if (element.checked !== (value === "true")) click(element);
  } else if (element.matches("input:not([type=file], [readonly]), textarea:not([readonly])")) {
    const { type } = element as HTMLInputElement;
    // Such a field drops a value in any other form, and says nothing.
    if (
      type in FORMATS &&
      value !== "" &&
      Object.assign(document.createElement("input"), { type, value }).value === ""
    ) {
      throw new core.Refusal(
        "invalid",
        `That is not a ${type} as the field takes it.`,
        `Write it like ${FORMATS[type]}.`,
      );
    }
    core.setValue(element as HTMLInputElement, value);
  } else if (element.isContentEditable) {
    element.textContent = value;
    element.dispatchEvent(new InputEvent("input", { ...BUBBLING, inputType: "insertText", data: value }));
  } else {
    throw new core.Refusal("invalid", "That control takes no value.", "Leave the value out to click it.");
  }
}

async function press(element: HTMLElement, chord: string) {
  const parts = chord.split(/\+(?=.)/);
  const key = parts.pop()?.replace(/^Space$/, " ") ?? "";
  const held = Object.fromEntries(parts.map((part) => [MODIFIERS[part as keyof typeof MODIFIERS], true]));
  const keyCode = KEY_CODES[key] ?? key.toUpperCase().charCodeAt(0);
  const code =
    key === " " ? "Space" : /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : /^\d$/.test(key) ? `Digit${key}` : key;
  const fire = (type: string) =>
    element.dispatchEvent(new KeyboardEvent(type, { ...BUBBLING, ...held, key, code, keyCode }));
  const isCharacter = key.length === 1 || key === "Enter";
  if (fire("keydown") && (!isCharacter || fire("keypress")) && parts.every((part) => part === "Shift")) {
    doDefault(element, key, parts.length > 0);
  }
  await new Promise((resolve) => setTimeout(resolve, KEY_HOLD_MS));
  fire("keyup");
}

function doDefault(element: HTMLElement, key: string, withShift: boolean) {
  const isButton = element.matches("button, summary, [type=submit], [type=button]");
  const field = element.matches("input, textarea") && !isButton ? (element as HTMLInputElement) : null;
  if (key === "Tab") {
    const stops = [...shownElements()].filter(
      (stop) => (stop as HTMLElement).tabIndex >= 0 && !stop.matches(":disabled"),
    );
    const next = stops.at((stops.indexOf(element) + (withShift ? -1 : 1)) % stops.length);
    focus((next as HTMLElement | undefined) ?? null);
  } else if (key === "Escape") {
    const dialog = document.querySelector<HTMLDialogElement>("dialog:modal");
    if (dialog?.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
  } else if (key === "Enter" && field?.localName === "input") {
    field.form?.requestSubmit();
  } else if (
    key === "Enter"
      ? isButton || element.matches("a[href]")
      : key === " " && (isButton || element.matches("[type=checkbox], [type=radio]"))
  ) {
    element.click();
  } else if (field && (key.length === 1 || key === "Enter" || key === "Backspace")) {
    core.setValue(field, key === "Backspace" ? field.value.slice(0, -1) : field.value + (key === "Enter" ? "\n" : key));
  }
}
