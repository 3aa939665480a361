// Where in the source each element was written.

interface JsxSource {
  fileName: string;
  lineNumber: number;
  columnNumber: number;
}

interface Fiber {
  type: unknown;
  return: Fiber | null;
  alternate: Fiber | null;
  memoizedProps: object | null;
  _debugOwner?: Fiber | null;
}

type CreateElement = (...parameters: unknown[]) => { props: object };

const ATTRIBUTE = "data-flect-source";
const MAX_OWNERS = 6;

/** Keyed by a React element's props, which its fiber keeps, or by an element of the page's own HTML. */
const written = new WeakMap<object, [JsxSource | string, order: number]>();
let count = 0;

/** React is given each element's place and drops it, so it is noted on the way in. */
export function noteJsxSources(runtime: Record<string, unknown>) {
  const create = runtime.jsxDEV as CreateElement;
  const value = (type: unknown, props: unknown, key: unknown, isStatic: unknown, source?: JsxSource) => {
    const element = create(type, props, key, isStatic, source);
    if (source) written.set(element.props, [source, count++]);
    return element;
  };
  Object.defineProperty(runtime, "jsxDEV", { value });
}

/** For Preact, whose elements keep no link to what drew them. */
export function noteDrawnFrom(element: Element, props: object) {
  const place = written.get(props);
  if (place) written.set(element, place);
}

export function takeHtmlSources() {
  for (const element of document.querySelectorAll(`[${ATTRIBUTE}]`)) {
    written.set(element, [element.getAttribute(ATTRIBUTE) ?? "", 0]);
    element.removeAttribute(ATTRIBUTE);
  }
}

export function reactValue<Value>(element: Element, name: "Fiber" | "Props") {
  const key = Object.keys(element).find((key) => key.startsWith(`__react${name}$`));
  return key === undefined ? undefined : (Reflect.get(element, key) as Value);
}

/** A fiber has two copies, and either may be the current one. */
function placeOf(...keys: (object | null | undefined)[]) {
  const [source] =
    keys.map((key) => key && written.get(key)).reduce((a, b) => (!a || (b && b[1] > a[1]) ? b : a)) ?? [];
  return typeof source === "object" ? `${source.fileName}:${source.lineNumber}:${source.columnNumber}` : source;
}

const placeOfFiber = (fiber: Fiber) => placeOf(fiber.memoizedProps, fiber.alternate?.memoizedProps);

export interface Origin {
  /** The app's code that drew it. For an element from a package, that is where the app uses the package. */
  source?: string;
  /** Where each component around that code is used, innermost first. */
  owners: string[];
  /** Whether it is the outermost element of the first of those. */
  isOutermost: boolean;
}

export function originOf(element: Element): Origin {
  let fiber = reactValue<Fiber>(element, "Fiber") ?? null;
  if (!fiber) {
    const source = placeOf(element) ?? element.getAttribute(ATTRIBUTE);
    const parent = element.parentElement ?? (element.getRootNode() as ShadowRoot).host;
    if (source || !parent) return { source: source ?? undefined, owners: [], isOutermost: false };
    return { ...originOf(parent), isOutermost: false };
  }
  while (fiber && !placeOfFiber(fiber)) fiber = fiber.return;
  const owners: string[] = [];
  for (let owner = fiber?._debugOwner; owner && owners.length < MAX_OWNERS; owner = owner._debugOwner) {
    const place = placeOfFiber(owner);
    if (place) owners.push(place);
  }
  const owner = fiber?._debugOwner;
  let above = fiber?.return;
  while (above && typeof above.type !== "string" && above !== owner && above !== owner?.alternate) above = above.return;
  return {
    source: fiber ? placeOfFiber(fiber) : undefined,
    owners,
    isOutermost: !!above && typeof above.type !== "string",
  };
}

/** A place in the source, in the form of a stack frame that needs no mapping. */
export function frameAt(element: Element) {
  const [, path, line, column] = originOf(element).source?.match(/^(.*):(\d+):(\d+)$/) ?? [];
  if (!path) return null;
  return {
    script: `/${path.split("/").map(encodeURIComponent).join("/")}`,
    line: Number(line),
    column: Number(column),
  };
}
