// What an ordinary site has, and engines deny to a page in another site's frame or on a scheme of its own.
const COOKIES_KEY = "flect:cookies";

type Jar = Record<string, [value: string, expires: number | null]>;
type Held = (lock: { name: string; mode: string } | null) => unknown;

/** They are kept with the app's other data. Nothing is ever sent with them. */
function keepCookies() {
  const isFresh = ([, [, expires]]: [string, Jar[string]]) => expires === null || expires > Date.now();
  const read = () => Object.entries<Jar[string]>(JSON.parse(localStorage.getItem(COOKIES_KEY) ?? "{}")).filter(isFresh);
  Object.defineProperty(document, "cookie", {
    configurable: true,
    get: () =>
      read()
        .map(([name, [value]]) => `${name}=${value}`)
        .join("; "),
    set(text: string) {
      const [, name = "", value = "", attributes = ""] = String(text).match(/^\s*([^=;]*?)\s*=\s*([^;]*)(.*)/s) ?? [];
      const [maxAge, date] = [/;\s*max-age=(-?\d+)/i, /;\s*expires=([^;]+)/i].map((it) => attributes.match(it)?.[1]);
      const expires = maxAge ? Date.now() + 1000 * Number(maxAge) : date ? Date.parse(date) : Number.NaN;
      const jar: Jar = { ...Object.fromEntries(read()), [name]: [value, Number.isNaN(expires) ? null : expires] };
      const kept = Object.entries(jar).filter((cookie) => cookie[0] !== "" && isFresh(cookie));
      if (kept.length > 0) localStorage.setItem(COOKIES_KEY, JSON.stringify(Object.fromEntries(kept)));
      else localStorage.removeItem(COOKIES_KEY);
    },
  });
}

/** Every lock is exclusive, and holds within this page. */
function keepLocks() {
  const queues = new Map<string, Promise<unknown>>();
  async function request(name: string, options: LockOptions | Held, callback?: Held) {
    const [{ ifAvailable, signal, mode = "exclusive" }, held] =
      typeof options === "function" ? [{} as LockOptions, options] : [options, callback];
    if (ifAvailable && queues.has(name)) return held?.(null);
    const turn = Promise.resolve(queues.get(name)).then(() => {
      signal?.throwIfAborted();
      return held?.({ name, mode });
    });
    const over: Promise<unknown> = turn.catch(() => {}).then(() => queues.get(name) === over && queues.delete(name));
    queues.set(name, over);
    await over;
    return turn;
  }
  const query = async () => ({ held: [...queues.keys()].map((name) => ({ name })), pending: [] });
  Object.defineProperty(navigator, "locks", { configurable: true, value: { request, query } });
}

export function installStandIns() {
  keepCookies();
  keepLocks();
  // Apps ask whether these exist, and do without them.
  Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
  Reflect.deleteProperty(window, "caches");
}
