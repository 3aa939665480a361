import { type ComponentType, useEffect } from "react";
import { report } from "../state/notices";
import { createStore, useStore } from "../state/store";

/**
 * A component whose code is fetched when it is first drawn.
 * React's own `lazy` holds content back for 300 ms after a fallback, which a menu cannot afford.
 */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>, Fallback?: ComponentType<Props>) {
  const loaded = createStore<ComponentType<Props> | null>(null);
  return function Lazy(props: Props) {
    const Component = useStore(loaded) ?? Fallback;
    useEffect(() => {
      if (!loaded.get()) load().then(loaded.set, report);
    }, []);
    return Component ? <Component {...props} /> : null;
  };
}
