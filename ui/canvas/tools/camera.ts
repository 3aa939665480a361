// A picture of what is in view, drawn from the DOM. A browser lets no page take a real screenshot.
import { domToPng } from "modern-screenshot";
import { core } from "./core";

/** Copying a node is slow, so what cannot be seen is left out, or left empty where it still takes up room above. */
function matters(node: Node) {
  const holder = node.parentElement;
  if (!(node instanceof Element) || !holder || node.localName === "flect-overlay") return true;
  const { bottom, height } = holder.getBoundingClientRect();
  return node.getBoundingClientRect().top < innerHeight && (bottom >= 0 || height === 0 || holder.localName === "html");
}

async function draw() {
  const root = document.documentElement;
  const painted = [root, document.body].map((element) => getComputedStyle(element).backgroundColor);
  const url = await domToPng(root, {
    width: innerWidth,
    height: innerHeight,
    backgroundColor: painted.find((color) => color !== "rgba(0, 0, 0, 0)") ?? "white",
    // A margin scrolls the page and leaves what is fixed where it is.
    style: { marginTop: `${-scrollY}px`, marginLeft: `${-scrollX}px`, overflow: "visible" },
    filter: matters,
    features: { restoreScrollPosition: scrollY === 0 },
    timeout: 3000,
  });
  return url.slice(url.indexOf(",") + 1);
}

core.provide({ draw });
