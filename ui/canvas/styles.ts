// Style sheets by id. Each joins the page when it is first imported or linked, so they cascade in that order.
let texts = new Map<string, string[]>();
/** One for each piece of a sheet's text. */
const elements = new Map<string, [Element, ...Element[]]>();

export function isStyle(id: string) {
  return texts.has(id);
}

export function importStyle(id: string) {
  if (elements.has(id)) return;
  elements.set(id, [document.head.appendChild(document.createElement("style"))]);
  show();
}

/** Called by the script that follows the empty style element that stands in for a link. */
export function linkStyle(id: string) {
  const script = document.currentScript;
  if (script?.previousElementSibling) elements.set(id, [script.previousElementSibling]);
  script?.remove();
  show();
}

/** Returns the function that puts everything back. */
export function setStyles(changed: [string, string[]][], removed: string[] = []) {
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
  for (const [id, own] of elements) {
    const [first] = own;
    const all = texts.get(id) ?? [];
    // In the body, more elements would change which child another is.
    const pieces = first.parentNode === document.head ? all : [all.join("")];
    while (own.length < pieces.length) {
      const next = first.cloneNode() as Element;
      own.at(-1)?.after(next);
      own.push(next);
    }
    for (const [index, element] of own.entries()) {
      // The element of a removed sheet stays, empty, to keep its place should it come back.
      const text = pieces[index] ?? "";
      if (shown.get(element) !== text) element.textContent = text;
      shown.set(element, text);
    }
  }
}
