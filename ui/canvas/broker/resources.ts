// Points pictures, scripts and sheets from other sites at the page's own origin, where the broker answers.
import { isRerouted } from "../errors";
import { outsideUrl } from "./calls";

const PREFIX = "/@flect/web/";
const ATTRIBUTES: Record<string, string[]> = {
  img: ["src", "srcset"],
  source: ["src", "srcset"],
  video: ["src", "poster"],
  audio: ["src"],
  script: ["src"],
  link: ["href"],
};
const { setAttribute } = Element.prototype;

function own(address: string) {
  const url = outsideUrl(address);
  return url ? `${PREFIX}${url.protocol.slice(0, -1)}/${url.host}${url.pathname}${url.search}` : address;
}

const inAttribute = (name: string, value: string) =>
  name === "srcset" ? value.replace(/(?:https?:)?\/\/\S+/g, own) : own(value);
const inStyles = (css: string) =>
  css.replace(
    /(url\(\s*["']?|@import\s*["'])(?:(https?):)?\/\//g,
    (_, before, scheme = "https") => `${before}${PREFIX}${scheme}/`,
  );

function rerouteRules(rules: Iterable<CSSRule>) {
  for (const rule of rules) {
    const { style, cssRules = [] } = rule as CSSStyleRule;
    if (style?.cssText.includes("//") && inStyles(style.cssText) !== style.cssText)
      style.cssText = inStyles(style.cssText);
    rerouteRules(cssRules);
  }
}

/** Markup and styles have too many ways in to follow each, so they are put right once the browser has refused one. */
function sweep() {
  for (const element of document.querySelectorAll(`${Object.keys(ATTRIBUTES)}, [style*="//"]`)) {
    for (const name of [...(ATTRIBUTES[element.localName] ?? []), "style"]) {
      const value = element.getAttribute(name) ?? "";
      const rerouted = name === "style" ? inStyles(value) : inAttribute(name, value);
      if (rerouted !== value) setAttribute.call(element, name, rerouted);
    }
  }
  for (const element of document.querySelectorAll("style")) {
    const css = element.textContent ?? "";
    if (inStyles(css) !== css) element.textContent = inStyles(css);
    else rerouteRules(element.sheet?.cssRules ?? []);
  }
}

export function brokerResources() {
  Element.prototype.setAttribute = function (name, value) {
    setAttribute.call(
      this,
      name,
      ATTRIBUTES[this.localName]?.includes(name) ? inAttribute(name, String(value)) : value,
    );
  };
  for (const [tag, names] of Object.entries(ATTRIBUTES)) {
    const prototype = Object.getPrototypeOf(document.createElement(tag));
    for (const name of names) {
      const { get, set } =
        Object.getOwnPropertyDescriptor(prototype, name) ??
        Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, name) ??
        {};
      Object.defineProperty(prototype, name, {
        configurable: true,
        get() {
          return get?.call(this).replace(/^[^ ]*?\/@flect\/web\/(https?)\//, "$1://");
        },
        set(value) {
          set?.call(this, inAttribute(name, String(value)));
        },
      });
    }
  }
  window.Audio = new Proxy(Audio, { construct: (Own, [address]) => (address ? new Own(own(address)) : new Own()) });
  window.FontFace = new Proxy(FontFace, {
    construct: (Own, [name, source, more]) =>
      new Own(name, typeof source === "string" ? inStyles(source) : source, more),
  });
  let isDue = false;
  const sweepSoon = () => {
    isDue = false;
    sweep();
  };
  addEventListener("securitypolicyviolation", (event) => {
    if (isRerouted(event) && !isDue) setTimeout(sweepSoon);
    isDue ||= isRerouted(event);
  });
}
