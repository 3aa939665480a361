import { type Dispatch, type SetStateAction, useCallback, useMemo, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
const cache = new Map<string, { text: string | null; value: unknown }>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  window.addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    window.removeEventListener("storage", listener);
  };
}

/** Parses only when the text changes, so React sees a stable value. It is undefined if missing or unreadable. */
function read(key: string) {
  const text = localStorage.getItem(key);
  let entry = cache.get(key);
  if (entry?.text !== text) {
    try {
      entry = { text, value: text === null ? undefined : JSON.parse(text) };
    } catch {
      entry = { text, value: undefined };
    }
    cache.set(key, entry);
  }
  return entry;
}

function write(key: string, value: unknown) {
  const old = read(key);
  // Text that is not JSON may still be someone's only copy.
  if (old.text !== null && old.value === undefined) localStorage.setItem(`${key}.unreadable.${Date.now()}`, old.text);
  if (value === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
  for (const listener of listeners) listener();
}

/** Like useState, but kept in localStorage as JSON and shared by every user of `key`. Only the setter writes. */
export function useStored<T>(key: string, initial: T | (() => T)): [T, Dispatch<SetStateAction<T>>] {
  // biome-ignore lint/correctness/useExhaustiveDependencies: as in useState, a new `initial` is ignored
  const fallback = useMemo(() => (initial instanceof Function ? initial() : initial), [key]);
  const get = useCallback(() => {
    const { value } = read(key);
    return value === undefined ? fallback : (value as T);
  }, [key, fallback]);
  const set = useCallback(
    (next: SetStateAction<T>) => write(key, next instanceof Function ? next(get()) : next),
    [key, get],
  );
  return [useSyncExternalStore(subscribe, get), set];
}
