// What was typed into a password field never leaves the page, even where the app shows or logs it. Nor do VITE_ values.
const SELECTOR = 'input[type="password" i], input[autocomplete$="-password" i]';
/** Hiding shorter ones would blank ordinary words. A field's own value is withheld whatever its length. */
const MIN_LENGTH = 4;

/** Each field's latest value. A field stays here when a "show password" button changes its type. */
const values = new Map<HTMLInputElement, string>();

let settings: string[] = [];

export function hideAlways(texts: string[]) {
  settings = texts.filter((text) => text !== "true" && text !== "false");
}

export function isPasswordField(element: unknown): element is HTMLInputElement {
  return element instanceof HTMLInputElement && (values.has(element) || element.matches(SELECTOR));
}

function note(field: unknown) {
  if (isPasswordField(field) && field.value) values.set(field, field.value);
}

addEventListener("input", (event) => note(event.composedPath()[0]), true);

/** Returns a function that takes the passwords known now out of a text. */
export function passwordHider() {
  for (const field of document.querySelectorAll(SELECTOR)) note(field);
  // Text that is read from the page has had its spaces tidied, and an address has been encoded.
  const spellings = (value: string) => [
    value,
    value.trim().replace(/\s+/g, " "),
    new URLSearchParams({ "": value }).toString().slice(1),
    encodeURIComponent(value.toWellFormed()),
    JSON.stringify(value).slice(1, -1),
  ];
  const passwords = [...new Set([...values.values(), ...settings].flatMap(spellings))]
    .filter((value) => value.length >= MIN_LENGTH)
    .sort((a, b) => b.length - a.length);
  return (text: string) => passwords.reduce((rest, password) => rest.replaceAll(password, "[redacted]"), text);
}
