// Style sheets by id. Each joins the page when it is first imported or linked, so they cascade in that order.
let texts = new Map<string, string>();
const elements = new Map<string, Element>();

export function isStyle(id: string) {
  return texts.has(id);
}

export function importStyle(id: string) {
  if (elements.has(id)) return;
  elements.set(id, document.head.appendChild(document.createElement("style")));
  show();
}

/** Called by the script that follows the empty style element that stands in for a link. */
export function linkStyle(id: string) {
  const script = document.currentScript;
  if (script?.previousElementSibling) elements.set(id, script.previousElementSibling);
  script?.remove();
  show();
}

/** Returns the function that puts everything back. */
export function setStyles(changed: [string, string][], removed: string[] = []) {
  const before = texts;
  texts = new Map([...texts, ...changed].filter(([id]) => !removed.includes(id)));
  show();
  return () => {
    texts = before;
    show();
  };
}

const shown = new WeakMap<Element, string>();

function show() {
  for (const [id, element] of elements) {
    // The element of a removed sheet stays, empty, to keep its place should it come back.
    const text = texts.get(id) ?? "";
    if (shown.get(element) !== text) element.textContent = text;
    shown.set(element, text);
  }
}
