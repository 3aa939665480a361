// The page as a short list: similar rows fold, and what is in view is kept before what is not.
import type { Outline, Node as PageNode, Viewport } from "../../generated/protocol";
import { core } from "./core";
import {
  byId,
  childrenOf,
  collapse,
  describeNode,
  focusedElement,
  idOf,
  isControl,
  isNamedByContent,
  isSentence,
  isShown,
  pointing,
  roleOf,
  Sight,
} from "./nodes";

const MAX_NODES = 200;
const MIN_RUN = 6;
/** Of a run of similar rows: how many are kept if they are in view, and how many regardless. */
const ROWS_IN_VIEW = 42;
const ROWS_ALWAYS = 2;
/** How many are shown when starting from a folded run. */
const ROWS_UNFOLDED = 25;
/** Ends the id of a folded run, which is otherwise that of its first row. */
const ONWARD = "+";

interface Found {
  element: Element;
  role: string;
  depth: number;
  inView: boolean;
  folded?: number;
}

class Walk {
  readonly found: Found[] = [];
  readonly sight = new Sight();

  constructor(private readonly onlyActions: boolean) {}

  visit(element: Element, depth: number, isNamed: boolean) {
    if (!isShown(element) || element.getAttribute("aria-hidden") === "true") return;
    const role = roleOf(element);
    const isListed = role !== null && (isControl(role) || !(this.onlyActions || isNamed));
    if (isListed) this.found.push({ element, role, depth, inView: this.sight.has(element) });
    this.visitAll(
      childrenOf(element),
      depth + Number(isListed),
      isNamed || isNamedByContent(role) || (isListed && isSentence(element)),
    );
  }

  visitAll(elements: Element[], depth: number, isNamed: boolean) {
    const shape = (element?: Element) => `${element?.localName} ${element?.getAttribute("role")}`;
    for (let start = 0, end = 1; start < elements.length; start = end++) {
      while (end < elements.length && shape(elements[end]) === shape(elements[start])) end++;
      const run = elements.slice(start, end);
      this.visitRun(run, run.length < MIN_RUN ? new Set(run) : rowsToKeep(run, this.sight), depth, isNamed);
    }
  }

  visitRun(run: Element[], kept: Set<Element>, depth: number, isNamed: boolean) {
    let fold: Found | null = null;
    for (const element of run) {
      if (kept.has(element)) {
        fold = null;
        this.visit(element, depth, isNamed);
      } else if (fold?.folded) {
        fold.folded++;
      } else {
        fold = { element, role: "folded", depth, inView: true, folded: 1 };
        if (!isNamed) this.found.push(fold);
      }
    }
  }
}

function rowsToKeep(run: Element[], sight: Sight) {
  const marked = [focusedElement(), pointing.picked].filter((element) => element !== null);
  const kept = new Set(marked.flatMap((element) => run.find((row) => row.contains(element)) ?? []));
  const inView = run.filter((row) => sight.has(row) && isShown(row)).slice(0, ROWS_IN_VIEW);
  for (const row of inView.length > 0 ? inView : run.slice(0, ROWS_ALWAYS)) kept.add(row);
  return kept;
}

function toNode({ element, role, depth, folded }: Found, sight: Sight): PageNode {
  if (!folded) return describeNode(element, role, depth, sight);
  const name = `${folded} more ${roleOf(element) ?? element.localName}`;
  return { id: idOf(element) + ONWARD, depth, role, name, source: core.originOf(element).source };
}

export function viewport(): Viewport {
  const { scrollWidth, scrollHeight } = document.documentElement;
  return {
    width: innerWidth,
    height: innerHeight,
    scrollX: Math.round(scrollX),
    scrollY: Math.round(scrollY),
    pageWidth: scrollWidth,
    pageHeight: scrollHeight,
    dark: matchMedia("(prefers-color-scheme: dark)").matches,
  };
}

export const route = () => location.pathname + location.search + location.hash;

export function outline(start: string | null, onlyActions: boolean): Outline {
  const walk = new Walk(onlyActions);
  if (start?.endsWith(ONWARD)) {
    const rows = [];
    for (let row: Element | null = byId(start.slice(0, -1)); row; row = row.nextElementSibling) rows.push(row);
    walk.visitRun(rows, new Set(rows.slice(0, ROWS_UNFOLDED)), 0, false);
  } else {
    walk.visit(start ? byId(start) : document.body, 0, false);
  }
  const ranked = [...walk.found.filter(({ inView }) => inView), ...walk.found.filter(({ inView }) => !inView)];
  const kept = new Set(ranked.slice(0, MAX_NODES));
  const idOfPresent = (element: Element | null) => (element?.isConnected ? idOf(element) : null);
  const focused = focusedElement();
  return {
    route: route(),
    viewport: viewport(),
    focus: idOfPresent(focused),
    picked: idOfPresent(pointing.picked),
    selection: (!core.isPasswordField(focused) && collapse(String(getSelection()))) || null,
    nodes: walk.found.filter((found) => kept.has(found)).map((found) => toNode(found, walk.sight)),
    omitted: walk.found.length - kept.size,
  };
}
