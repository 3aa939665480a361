// One element in full.
import type { Element as Details } from "../../generated/protocol";
import { core } from "./core";
import { collapse, describeNode, nameOf, ownText, roleOf } from "./nodes";
import { route, viewport } from "./outline";

const STYLES =
  `display position inset z-index flex-direction flex-wrap justify-content align-items gap grid-template-columns
  margin padding max-width overflow color background-color background-image font-family font-size font-weight line-height
  text-align text-transform border border-radius box-shadow opacity transform`.split(/\s+/);
const DEFAULT = /^(?:none|normal|auto|static|visible|start|nowrap|row|0px(?: .*solid.*| none .*)?|rgba\(0, 0, 0, 0\))$/;

const KINDS: Record<string, string> = {
  textbox: "Field",
  searchbox: "Field",
  spinbutton: "Field",
  combobox: "Menu",
  listitem: "Row",
  img: "Image",
  clickable: "Button",
};

/** Such as `Button “Save”`. */
export function labelOf(element: Element) {
  const role = roleOf(element);
  const kind = KINDS[role ?? ""] ?? role ?? (element instanceof SVGElement ? "Icon" : "Area");
  const name = nameOf(element, role);
  return `${kind.charAt(0).toUpperCase()}${kind.slice(1)}${name ? ` “${name}”` : ""}`;
}

/** Flect knows the revision, and whether the text is written out in the source. */
export function describeElement(element: Element): Details {
  const { x, y, width, height } = element.getBoundingClientRect();
  const computed = getComputedStyle(element);
  const styles = STYLES.map((name) => [name, collapse(computed.getPropertyValue(name))] as const);
  return {
    revision: 0,
    node: describeNode(element, roleOf(element), 0),
    label: labelOf(element),
    tag: element.localName,
    classes: collapse(element.getAttribute("class") ?? ""),
    text: ownText(element),
    textIsStatic: false,
    owners: core.originOf(element).owners,
    box: { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) },
    styles: Object.fromEntries(
      styles.filter(([name, value]) => !DEFAULT.test(value) && !(name === "opacity" && value === "1")),
    ),
    route: route(),
    viewport: viewport(),
  };
}
