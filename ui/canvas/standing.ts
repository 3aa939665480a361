// Whether the page shows anything.
import { isRendering, roots } from "./react";

const NEVER_DRAWN = /^(?:script|style|noscript|template|link|meta)$/;
const DRAWN_WITHOUT_TEXT = /^(?:img|svg|canvas|video|iframe|input|textarea|select|button|progress|meter|hr)$/;

/** Avoids asking for layout where it can, since that would make an update wait for the whole page's. */
export function isStanding() {
  if ([...roots].some(({ containerInfo }) => containerInfo.isConnected && containerInfo.hasChildNodes())) return true;
  if (!document.body) return false;
  const skip = (node: Node) =>
    NEVER_DRAWN.test((node as Element).localName) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT;
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, skip);
  const containers = new Set([...roots].map((root) => root.containerInfo));
  const boxes: Element[] = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node instanceof Element ? node.shadowRoot || DRAWN_WITHOUT_TEXT.test(node.localName) : node.textContent?.trim())
      return true;
    if (node instanceof Element && !containers.has(node)) boxes.push(node);
  }
  return boxes.some((box) => box.getBoundingClientRect().height > 0);
}

/** A turn of the event loop that a hidden page does not slow down, as it does timers. */
function nextTask() {
  return new Promise<void>((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** Lets React finish what it has begun: a render, its effects, and the render that those cause. */
export async function settle() {
  for (let turn = 0; turn < 4; turn++) await nextTask();
}

/** Waits until the page shows something, `giveUp` says to stop, or `patience` milliseconds pass. */
export async function untilStanding(patience: number, giveUp: () => boolean) {
  const started = performance.now();
  for (let attempt = 0; !giveUp() && (isRendering() || !isStanding()); attempt++) {
    if (performance.now() - started > patience) return;
    await (attempt < 50 ? nextTask() : new Promise((resolve) => setTimeout(resolve, 16)));
  }
}

/** The same, once the page has settled: a spinner may give way to a redirect, which shows nothing for a moment. */
export async function untilStandingStill(patience: number, giveUp: () => boolean) {
  const deadline = performance.now() + patience;
  do {
    await untilStanding(deadline - performance.now(), giveUp);
    await settle();
  } while (!giveUp() && !isStanding() && performance.now() < deadline);
}
