// Blacks out secrets before a screenshot. Flect's redactor says which texts hold one.
import { core } from "./core";
import { childrenOf, Sight, shownElements } from "./nodes";
import { fit, openOverlay } from "./overlay";

const MAX_TEXTS = 3000;
const MAX_LENGTH = 20_000;

let holders: Element[] = [];
let overlay: ReturnType<typeof openOverlay> | null = null;

function textOf(element: Element) {
  if (core.isPasswordField(element)) return element.type === "password" ? "" : "[redacted]";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  // With its inline children, so that a secret is seen whole even if part of it is bold.
  const hasText = [...(element.shadowRoot ?? element).childNodes].some(
    (node) => node instanceof Text && node.data.trim(),
  );
  const isLine = childrenOf(element).every((child) => getComputedStyle(child).display === "inline");
  return hasText || isLine ? ((element.shadowRoot ?? element).textContent ?? "") : "";
}

export function textsInView() {
  const sight = new Sight();
  const texts = [...shownElements()]
    .filter((element) => sight.has(element))
    .map((element) => [element, textOf(element)] as const);
  const found = texts.filter(([, text]) => text.trim()).slice(0, MAX_TEXTS);
  holders = found.map(([element]) => element);
  return found.map(([, text]) => text.slice(0, MAX_LENGTH));
}

export function cover(indexes: number[]) {
  overlay?.close();
  overlay = indexes.length > 0 ? openOverlay() : null;
  for (const holder of indexes.flatMap((index) => holders[index] ?? [])) {
    // Text can spill out of its element.
    const contents = new Range();
    contents.selectNodeContents(holder);
    for (const box of [holder.getBoundingClientRect(), contents.getBoundingClientRect()]) {
      if (overlay) fit(overlay.add("div", "background: black"), box);
    }
  }
  holders = [];
}
