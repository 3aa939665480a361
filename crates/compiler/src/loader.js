// Runs in QuickJS. It gives config files and Tailwind a `require`, and the little of Node that they expect.
const modules = new Map();

function normalize(path) {
  const parts = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return (path.startsWith("/") ? "/" : "") + parts.join("/");
}

const paths = {
  sep: "/",
  normalize,
  join: (...parts) => normalize(parts.filter(Boolean).join("/")),
  resolve: (...parts) =>
    normalize(parts.reduce((base, part) => (part.startsWith("/") ? part : `${base}/${part}`), TOP)),
  relative: (from, to) => (to.startsWith(`${from}/`) ? to.slice(from.length + 1) : to),
  isAbsolute: (path) => path.startsWith("/"),
  dirname: (path) => path.replace(/\/?[^/]*\/?$/, "") || ".",
  basename: (path) => path.split("/").at(-1),
  extname: (path) => path.match(/\.[^./]+$/)?.[0] ?? "",
};

globalThis.URL = class {
  constructor(path, base = "") {
    const from = String(base).replace(/^file:\/\/|[^/]*$/g, "");
    this.pathname =
      paths.resolve(from, String(path).replace(/^file:\/\//, "")) + (/(?:^|\/)\.{0,2}$/.test(path) ? "/" : "");
    this.href = `file://${this.pathname}`;
  }
  toString() {
    return this.href;
  }
};
const toPath = (place) => paths.resolve(String(place).replace(/^file:\/\//, ""));
const readFileSync = (place) => hostRead(paths.relative(TOP, toPath(place)), "text");

function existsSync(place) {
  try {
    return readFileSync(place) !== undefined;
  } catch {
    return false;
  }
}

globalThis.global = globalThis;
globalThis.console = { log() {}, info() {}, warn() {}, error() {}, time() {}, timeEnd() {} };
globalThis.process = { env: {}, argv: [], versions: {}, platform: "linux", cwd: () => TOP };
globalThis.structuredClone = (value) => JSON.parse(JSON.stringify(value));

const BUILT_IN = {
  path: { ...paths, posix: paths },
  fs: { readFileSync, existsSync },
  url: { URL, fileURLToPath: (url) => new URL(url).pathname, pathToFileURL: (path) => new URL(path) },
  module: { createRequire: (url) => (specifier) => requireFrom(paths.relative(TOP, toPath(url)), specifier) },
  util: { deprecate: (callback) => callback },
  process,
  crypto: {},
  os: {},
};

/** A script that runs after this one may stand something in for a package. */
globalThis.standInFor = () => undefined;

function requireFrom(from, specifier) {
  const standIn = BUILT_IN[specifier.replace(/^node:/, "")] ?? standInFor(specifier);
  if (standIn) return standIn;
  const path = hostResolve(from, specifier);
  return path ? requirePath(path) : {};
}

function requirePath(path) {
  if (modules.has(path)) return modules.get(path).exports;
  const { format, code } = JSON.parse(hostRead(path, "module"));
  const module = { exports: format === "Data" ? JSON.parse(code) : {} };
  modules.set(path, module);
  if (format === "Data") return module.exports;

  const { exports } = module;
  const [filename, require] = [`${TOP}/${path}`, (specifier) => requireFrom(path, specifier)];
  require.resolve = (specifier) => `${TOP}/${hostResolve(path, specifier)}`;
  const load = (specifier) => asNamespace(require(specifier));
  const passOn = (source) =>
    Object.assign(
      exports,
      Object.fromEntries(Object.entries(source).filter(([name]) => name !== "default" && !(name in exports))),
    );
  const meta = { url: `file://${filename}`, dirname: paths.dirname(filename), filename, env: {} };
  if (format !== "CommonJs") Object.defineProperty(exports, "__esModule", { value: true });
  try {
    // People mix both kinds of module in one config file, so each gets the names of both.
    const outer = new Function(
      "module, exports, require, __dirname, __filename",
      `return function (${PARAMETERS}) {${code}\n};`,
    );
    outer(module, exports, require, meta.dirname, filename).call(
      exports,
      exports,
      load,
      async (it) => load(it),
      passOn,
      meta,
    );
  } catch (error) {
    modules.delete(path);
    throw error;
  }
  return module.exports;
}

const asNamespace = (exports) => (exports?.__esModule ? exports : { ...exports, default: exports });
globalThis.defaultOf = (exports) => asNamespace(exports).default ?? exports;

/** The app's own files may have changed. */
globalThis.forgetOwnModules = () => {
  for (const path of modules.keys()) if (!path.startsWith("node_modules/")) modules.delete(path);
};
