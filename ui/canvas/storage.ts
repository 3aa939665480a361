// localStorage and sessionStorage, kept by Flect.
import type { Boot, DataWrite } from "../generated/protocol";
import { outerPage, send } from "./link";

class Store {
  private entries = new Map<string, string>();
  private units = 0;
  private maxUnits = 0;
  private unsent = new Set<string>();
  private keyList: string[] | null = null;
  private writtenAt = new Map<string, number>();
  private read = new Set<string>();
  /** Keys that another tab has changed since the app last read them. */
  private outdated = new Set<string>();
  readonly storage = asStorage(this);

  constructor(private readonly channel: "data" | "session") {}

  load(entries: [string, string][], maxUnits: number) {
    this.maxUnits = maxUnits;
    for (const [key, value] of entries) this.put(key, value);
  }

  get(key: string) {
    this.read.add(key);
    this.outdated.delete(key);
    return this.peek(key);
  }

  keys() {
    this.keyList ??= [...this.entries.keys()];
    return this.keyList;
  }

  write(key: string, value: string | null) {
    const old = this.peek(key);
    if (old === value) return;
    if (this.units + size(key, value) - size(key, old) > this.maxUnits) {
      throw new DOMException(
        `Storing ${key} would pass the limit of ${this.maxUnits} characters.`,
        "QuotaExceededError",
      );
    }
    this.put(key, value);
    this.writtenAt.set(key, performance.now());
    if (this.unsent.size === 0) queueMicrotask(() => this.flush());
    this.unsent.add(key);
  }

  /** Whether the app has stored `text` since `time`. */
  hasKept(text: string, time: number) {
    const forms = [text, JSON.stringify(text).slice(1, -1)];
    return [...this.writtenAt].some(([key, at]) => at >= time && forms.some((form) => this.peek(key)?.includes(form)));
  }

  /** Whether the app may hold old data in memory, which running its effects again would save over the new. */
  isAhead = () => this.outdated.size > 0;

  /** Writes that did not come from this page. The app hears of them as it would from another tab. */
  takeIn(writes: DataWrite[], foreign: boolean) {
    const changes = writes.map(({ key, value }) => ({ key, oldValue: this.peek(key), newValue: value }));
    for (const { key, value } of writes) this.put(key, value);
    for (const change of changes.filter(({ oldValue, newValue }) => oldValue !== newValue)) {
      if (foreign && this.read.has(change.key)) this.outdated.add(change.key);
      const event = new StorageEvent("storage", { ...change, url: location.href });
      dispatchEvent(Object.defineProperty(event, "storageArea", { value: this.storage }));
    }
  }

  flush() {
    if (this.unsent.size === 0) return;
    send({ type: this.channel, writes: [...this.unsent].map((key) => ({ key, value: this.peek(key) })) });
    this.unsent.clear();
  }

  private peek(key: string) {
    return this.entries.get(key) ?? null;
  }

  private put(key: string, value: string | null) {
    const old = this.peek(key);
    this.units += size(key, value) - size(key, old);
    if (value === null) this.entries.delete(key);
    else this.entries.set(key, value);
    if (old === null || value === null) this.keyList = null;
  }
}

function size(key: string, value: string | null) {
  return value === null ? 0 : key.length + value.length;
}

/** Like the browser's own, it also takes `storage.key = value`, `delete` and `Object.keys`. */
function asStorage(store: Store): Storage {
  const methods = Object.create(Storage.prototype, {
    ...Object.getOwnPropertyDescriptors({
      get length() {
        return store.keys().length;
      },
      key: (index: number) => store.keys()[index] ?? null,
      getItem: (key: unknown) => store.get(String(key)),
      setItem: (key: unknown, value: unknown) => store.write(String(key), String(value)),
      removeItem: (key: unknown) => store.write(String(key), null),
      clear() {
        for (const key of store.keys()) store.write(key, null);
      },
    }),
  });
  for (const name of Object.keys(methods)) Object.defineProperty(methods, name, { enumerable: false });
  const stored = (name: string | symbol) => (typeof name === "string" ? store.get(name) : null);
  return new Proxy(Object.create(methods), {
    get: (target, name) => (name in target ? target[name] : (stored(name) ?? undefined)),
    has: (target, name) => name in target || stored(name) !== null,
    ownKeys: () => store.keys(),
    getOwnPropertyDescriptor: (_, name) =>
      stored(name) === null ? undefined : { value: stored(name), writable: true, enumerable: true, configurable: true },
    set(_, name, value) {
      store.write(String(name), String(value));
      return true;
    },
    deleteProperty(_, name) {
      store.write(String(name), null);
      return true;
    },
  });
}

export const local = new Store("data");
const session = new Store("session");

export function installStorage({ data, session: sessionData, maxDataUnits }: Boot) {
  local.load(data, maxDataUnits);
  session.load(sessionData, maxDataUnits);
  Object.defineProperties(window, {
    localStorage: { get: () => outerPage?.localStorage ?? local.storage, configurable: true },
    sessionStorage: { get: () => outerPage?.sessionStorage ?? session.storage, configurable: true },
  });
}
