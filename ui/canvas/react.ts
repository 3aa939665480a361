// Follows React's roots through its DevTools hook, and swaps components with Fast Refresh.
import * as Refresh from "react-refresh/runtime";
import { usesPreact } from "./preact";

interface Fiber {
  type: unknown;
  flags: number;
  return: Fiber | null;
  child: Fiber | null;
  sibling: Fiber | null;
  alternate: Fiber | null;
}

export interface Root {
  containerInfo: Node;
  current: Fiber;
  onCaughtError?: (error: unknown, info: { errorBoundary?: { _reactInternals?: Fiber } }) => void;
  errorRecoveryDisabledLanes?: number;
  onRecoverableError: (error: unknown, info: unknown) => void;
}

/** The flag on a fiber that has caught an error. */
const DID_CAPTURE = 128;

export const roots = new Set<Root>();
/** Roots that were told to render and have not yet. */
const pending = new Set<Root>();
let onCrash = () => {};
let onFallback = (_error: unknown) => {};
let deferred: [type: unknown, id: string][] | null = null;

Object.defineProperty(window, "__REACT_DEVTOOLS_GLOBAL_HOOK__", {
  value: {
    renderers: new Map(),
    supportsFiber: true,
    // React advertises its DevTools on the console unless it finds this.
    checkDCE() {},
    inject: (
      (count) => () =>
        ++count
    )(0),
    onScheduleFiberRoot(_renderer: number, root: Root, children: unknown) {
      if (!roots.has(root) && !pending.has(root)) watchBoundaries(root);
      if (children === null) roots.delete(root);
      else pending.add(root);
    },
    onCommitFiberRoot(_renderer: number, root: Root, _priority: unknown, didError: boolean) {
      if (pending.delete(root)) roots.add(root);
      if (didError) onCrash();
    },
    onCommitFiberUnmount() {},
  },
});
Refresh.injectIntoGlobalHook(window);

export const createSignature = Refresh.createSignatureFunctionForTransform;
export const isRendering = () => pending.size > 0;

/** `listener` hears when an error has made React take down a root. */
export function watchCrashes(listener: () => void) {
  onCrash = listener;
}

/** `listener` hears when an error boundary has replaced the whole app, which leaves it no more standing than a crash. */
export function watchFallbacks(listener: (error: unknown) => void) {
  onFallback = listener;
}

function watchBoundaries(root: Root) {
  const { onCaughtError } = root;
  root.onCaughtError = (error, info) => {
    let above = info.errorBoundary?._reactInternals?.return;
    while (above && typeof above.type !== "string") above = above.return;
    if (above === null) onFallback(error);
    onCaughtError?.(error, info);
  };
}

/** The root and the class components with no element around them. Whichever of these catches an error takes the app with it. */
function outermostCatchers(root: Fiber | null) {
  const catchers = root ? [root] : [];
  const waiting = [root?.child];
  while (waiting.length > 0) {
    const fiber = waiting.pop();
    if (!fiber) continue;
    if (typeof fiber.type === "function" && fiber.type.prototype?.isReactComponent) catchers.push(fiber);
    waiting.push(fiber.sibling, typeof fiber.type === "string" ? null : fiber.child);
  }
  return catchers;
}

/** The name under which React knows each component. The first that it is given stays. */
const names = new WeakMap<object, string>();

/** Whether React will put `next` where `previous` is on the page. */
export const replaces = (next: unknown, previous: unknown) =>
  names.get(next as object) === names.get(previous as object);

export function register(type: unknown, id: string) {
  if (Object(type) === type && !names.has(type as object)) names.set(type as object, id);
  if (deferred) deferred.push([type, id]);
  else Refresh.register(type, id);
}

/** Catches the components that the compiler cannot see, such as classes and what a wrapper returns. */
export function registerExports(id: string, exports: Record<string, unknown>) {
  for (const [name, value] of readable(exports)) {
    if (Refresh.isLikelyComponentType(value)) register(value, `${id} export ${name}`);
  }
}

export function isRefreshable(exports: Record<string, unknown>) {
  const values = readable(exports);
  // Preact's contexts are functions too.
  const isComponent = (value: unknown) => Refresh.isLikelyComponentType(value) && !("Provider" in Object(value));
  return (roots.size > 0 || usesPreact()) && values.length > 0 && values.every(([, value]) => isComponent(value));
}

function readable(exports: Record<string, unknown>) {
  try {
    return Object.entries(exports);
  } catch {
    // In a cycle, a name that is passed on may not exist yet.
    return [];
  }
}

/** Keeps new components from React until `refresh`, so that an update that throws halfway leaves no trace. */
export function deferComponents() {
  deferred = [];
}

/** For Preact, which has no way to take them back. */
export function releaseComponents() {
  for (const [type, id] of deferred ?? []) Refresh.register(type, id);
  deferred = null;
}

export function discardComponents() {
  deferred = null;
}

/**
 * Renders the new components. If they throw and that would take the whole app, the old ones are put back
 * with all their state, and the error is returned.
 *
 * React tries a failed render once more before it takes the root down, and reads
 * `errorRecoveryDisabledLanes` just before. That is the moment to swap them back.
 */
export function refresh(): { error: unknown } | null {
  const components = deferred ?? [];
  deferred = null;
  const ids = components.flatMap(([, id]) => [id, `${id}$type`, `${id}$render`, `${id}$type$render`]);
  const before = ids
    .flatMap((id) => Refresh.getFamilyByID(id) ?? [])
    .map((family) => [family, family.current] as const);
  for (const [type, id] of components) Refresh.register(type, id);

  let failure: { error: unknown } | null = null;
  const restorers = [...roots].map((root) => {
    const { onRecoverableError } = root;
    let lanes = root.errorRecoveryDisabledLanes;
    // Flags from an earlier error stay until their fibers render again.
    for (const fiber of [root.current, root.current.alternate].flatMap(outermostCatchers)) fiber.flags &= ~DID_CAPTURE;
    Object.defineProperty(root, "errorRecoveryDisabledLanes", {
      configurable: true,
      set: (value) => {
        lanes = value;
      },
      get() {
        if (outermostCatchers(root.current.alternate).some(({ flags }) => flags & DID_CAPTURE)) {
          failure ??= { error: null };
          for (const [family, type] of before) family.current = type;
        }
        return lanes;
      },
    });
    root.onRecoverableError = (error, info) => {
      if (failure) failure.error ??= (error as Error).cause ?? error;
      else onRecoverableError(error, info);
    };
    return () => {
      Object.defineProperty(root, "errorRecoveryDisabledLanes", { value: lanes, writable: true });
      root.onRecoverableError = onRecoverableError;
    };
  });
  try {
    Refresh.performReactRefresh();
  } catch (error) {
    failure = { error };
  } finally {
    for (const restore of restorers) restore();
  }
  return failure;
}
