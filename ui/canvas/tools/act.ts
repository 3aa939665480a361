// Clicks, types and presses keys. Events made by a script have few default actions, so the usual ones are done here.
import type { Question } from "../../generated/protocol";
import { core } from "./core";
import { byId, focusedElement, isControl, isId, nameOf, roleOf, shownElements } from "./nodes";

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

export async function act({ id, value, key }: Extract<Question, { type: "act" }>) {
  const element = findControl(id);
  if (element.matches(":disabled, [aria-disabled=true]") || element.closest("[inert]") || isBehindDialog(element)) {
    throw new core.Refusal("rejected", "That control is disabled, or is behind a dialog.", "Do what enables it first.");
  }
  core.endProbation();
  core.forgetReports();
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // Taking the focus from another window would cost the person their place in the message box.
  if (document.hasFocus()) element.focus({ preventScroll: true });
  if (value !== null) enter(element, value);
  else if (key === null) click(element);
  await core.settle();
  if (key !== null) press(element, key);
  await core.settle();
  return core.takeDialogs();
}

function findControl(target: string) {
  if (isId(target)) return byId(target) as HTMLElement;
  const named = [...shownElements()].filter((element) => {
    const role = roleOf(element);
    return isControl(role) && nameOf(element, role) === target;
  });
  if (named.length === 1) return named[0] as HTMLElement;
  const count = named.length === 0 ? "No control has" : `${named.length} controls have`;
  throw new core.Refusal(
    named.length === 0 ? "notFound" : "invalid",
    `${count} that name.`,
    "List the actions, and use an id.",
  );
}

function isBehindDialog(element: Element) {
  return document.querySelector("dialog:modal") !== null && !element.closest("dialog:modal");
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
    if (element.checked !== (value === "true")) click(element);
  } else if (element.matches("input:not([type=file], [readonly]), textarea:not([readonly])")) {
    core.setValue(element as HTMLInputElement, value);
  } else if (element.isContentEditable) {
    element.textContent = value;
    element.dispatchEvent(new InputEvent("input", { ...BUBBLING, inputType: "insertText", data: value }));
  } else {
    throw new core.Refusal("invalid", "That control takes no value.", "Leave the value out to click it.");
  }
}

function press(element: HTMLElement, chord: string) {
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
  fire("keyup");
}

function doDefault(element: HTMLElement, key: string, withShift: boolean) {
  const isButton = element.matches("button, summary, [type=submit], [type=button]");
  const field = element.matches("input, textarea") && !isButton ? (element as HTMLInputElement) : null;
  if (key === "Tab") {
    const stops = [...shownElements()].filter(
      (stop) => (stop as HTMLElement).tabIndex >= 0 && !stop.matches(":disabled"),
    );
    const next = stops.at((stops.indexOf(focusedElement() ?? element) + (withShift ? -1 : 1)) % stops.length);
    element.dispatchEvent(new FocusEvent("focusout", BUBBLING));
    if (document.hasFocus()) (next as HTMLElement | undefined)?.focus();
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
