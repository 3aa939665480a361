// Swaps Preact's function components in place, through its option hooks. Anything else takes a new page.
import * as Refresh from "react-refresh/runtime";
import { noteDrawnFrom } from "./sources";

/** The short names are Preact's own, and stay the same between its versions. */
interface VNode {
  type: unknown;
  props: object;
  __c?: Component | null;
  __e?: Node | null;
}

interface Component {
  constructor: unknown;
  /** Its hooks, each with the dependencies that it last ran for. */
  __H?: { __: { __H?: unknown }[] };
  forceUpdate(): void;
}

type Options = Partial<Record<"vnode" | "diffed" | "unmount", (vnode: VNode) => void>> & {
  debounceRendering?: (render: () => void) => void;
};

const mounted = new Map<Component, VNode>();
let options: Options = {};

export const usesPreact = () => mounted.size > 0;

const latest = (type: unknown) => (typeof type === "function" && Refresh.getFamilyByType(type)?.current) || type;

export function followPreact(preact: Record<string, unknown>) {
  options = preact.options as Options;
  const { vnode: created, diffed, unmount } = options;
  options.vnode = (vnode) => {
    vnode.type = latest(vnode.type);
    created?.(vnode);
  };
  options.diffed = (vnode) => {
    if (vnode.__c) mounted.set(vnode.__c, vnode);
    else if (vnode.__e instanceof Element) noteDrawnFrom(vnode.__e, vnode.props);
    diffed?.(vnode);
  };
  options.unmount = (vnode) => {
    if (vnode.__c) mounted.delete(vnode.__c);
    unmount?.(vnode);
  };
}

/** Call once the new components are registered. False if only a new page can tell how they fare. */
export function refreshPreact() {
  if (Refresh.performReactRefresh()?.staleFamilies.size) return false;
  const { debounceRendering } = options;
  let render = () => {};
  options.debounceRendering = (scheduled) => {
    render = scheduled;
  };
  try {
    for (const [component, vnode] of mounted) {
      if (latest(vnode.type) === vnode.type) continue;
      vnode.type = component.constructor = latest(vnode.type);
      for (const hook of component.__H?.__ ?? []) hook.__H = undefined;
      component.forceUpdate();
    }
    render();
    return true;
  } catch {
    return false;
  } finally {
    options.debounceRendering = debounceRendering;
  }
}
