// State lives outside React, so that a change redraws only the components that read it.

import { useSyncExternalStore } from "react";

export interface Store<Value> {
  get(): Value;
  set(value: Value): void;
  subscribe(listener: () => void): () => void;
}

export function createStore<Value>(initial: Value): Store<Value> {
  const listeners = new Set<() => void>();
  let current = initial;
  return {
    get: () => current,
    set(value) {
      if (Object.is(value, current)) return;
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** `select` must return a part of the value or a primitive, never a new object. */
export function useStore<Value, Part = Value>(store: Store<Value>, select?: (value: Value) => Part): Part {
  return useSyncExternalStore(store.subscribe, () => (select ? select(store.get()) : (store.get() as Value & Part)));
}
