// localStorage and sessionStorage, kept by Flect. Writes can be held back, and taken back, while a build is on trial.
import type { Boot, DataWrite } from "../generated/protocol";
import { send } from "./link";

class Store {
  private entries = new Map<string, string>();
  private units = 0;
  private maxUnits = 0;
  private unsent = new Set<string>();
  private held = false;
  /** The value that each key had before the build on trial wrote it. */
  private before: Map<string, string | null> | null = null;
  private keyList: string[] | null = null;
  private writtenAt = new Map<string, number>();
  readonly storage = asStorage(this);

  constructor(private readonly channel: "data" | "session") {}

  load(entries: [string, string][], maxUnits: number) {
    this.maxUnits = maxUnits;
    for (const [key, value] of entries) this.put(key, value);
  }

  get(key: string) {
    return this.entries.get(key) ?? null;
  }

  keys() {
    this.keyList ??= [...this.entries.keys()];
    return this.keyList;
  }

  write(key: string, value: string | null) {
    const old = this.get(key);
    if (old === value) return;
    if (this.units + size(key, value) - size(key, old) > this.maxUnits) {
      throw new DOMException(
        `Storing ${key} would pass the limit of ${this.maxUnits} characters.`,
        "QuotaExceededError",
      );
    }
    if (this.before && !this.before.has(key)) this.before.set(key, old);
    this.put(key, value);
    this.writtenAt.set(key, performance.now());
    if (this.unsent.size === 0) queueMicrotask(() => this.flush());
    this.unsent.add(key);
  }

  /** Whether the app has stored `text` since `time`. */
  hasKept(text: string, time: number) {
    const forms = [text, JSON.stringify(text).slice(1, -1)];
    return [...this.writtenAt].some(([key, at]) => at >= time && forms.some((form) => this.get(key)?.includes(form)));
  }

  /** Writes made elsewhere, which the app hears of as it would from another tab. */
  takeIn(writes: DataWrite[]) {
    for (const { key } of writes) this.before?.delete(key);
    this.replace(writes);
  }

  hold() {
    this.flush();
    this.held = true;
    this.before = new Map();
  }

  /** Saves what was held. Until `settle`, it can still be taken back. */
  release() {
    this.held = false;
    this.flush();
  }

  settle() {
    if (!this.held) this.before = null;
  }

  rollBack() {
    const writes = [...(this.before ?? [])].map(([key, value]) => ({ key, value }));
    this.before = null;
    for (const { key } of writes) {
      if (this.held) this.unsent.delete(key);
      else this.unsent.add(key);
    }
    this.replace(writes);
    this.release();
  }

  private replace(writes: DataWrite[]) {
    const changes = writes.map(({ key, value }) => ({ key, oldValue: this.get(key), newValue: value }));
    for (const { key, value } of writes) this.put(key, value);
    for (const change of changes.filter(({ oldValue, newValue }) => oldValue !== newValue)) {
      const event = new StorageEvent("storage", { ...change, url: location.href });
      dispatchEvent(Object.defineProperty(event, "storageArea", { value: this.storage }));
    }
  }

  private put(key: string, value: string | null) {
    const old = this.get(key);
    this.units += size(key, value) - size(key, old);
    if (value === null) this.entries.delete(key);
    else this.entries.set(key, value);
    if (old === null || value === null) this.keyList = null;
  }

  private flush() {
    if (this.held || this.unsent.size === 0) return;
    send({ type: this.channel, writes: [...this.unsent].map((key) => ({ key, value: this.get(key) })) });
    this.unsent.clear();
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
export const stores = [local, session];

export function installStorage({ data, session: sessionData, maxDataUnits }: Boot) {
  local.load(data, maxDataUnits);
  session.load(sessionData, maxDataUnits);
  Object.defineProperties(window, {
    localStorage: { get: () => local.storage, configurable: true },
    sessionStorage: { get: () => session.storage, configurable: true },
  });
}
