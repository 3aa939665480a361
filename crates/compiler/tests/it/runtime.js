// The least that a page needs to run a build's script, after ui/canvas/modules.ts and packages.ts.
const definitions = new Map();
const instances = new Map();

const define = (id, _line, links, format, body) => definitions.set(id, { links: new Map(links), format, body });
globalThis.__flect = { configure() {}, define };
globalThis.console = { error() {}, warn() {} };

function start(id) {
  const { body, links, format } = definitions.get(id);
  const exports = format === "CommonJs" ? {} : Object.create(null);
  const module = { exports };
  instances.set(id, module);
  if (format === "CommonJs") return body(module, exports, (specifier) => run(links.get(specifier)).exports);
  const follow = (specifier) => (format === "Async" ? load : importNow)(links.get(specifier));
  const exportAll = (source) => {
    for (const name of Object.keys(source).filter((name) => name !== "default" && !(name in exports))) {
      Object.defineProperty(exports, name, { enumerable: true, configurable: true, get: () => source[name] });
    }
  };
  const sign = () => (type) => type;
  return body(exports, follow, follow, exportAll, { env: { DEV: true } }, () => {}, sign);
}

function run(id) {
  if (!instances.has(id)) start(id);
  return instances.get(id);
}

function importNow(id) {
  const { exports } = run(id);
  return definitions.get(id).format === "CommonJs" ? { ...exports, default: exports } : exports;
}

async function load(id) {
  if (id.endsWith(".css")) return {};
  if (!instances.has(id)) await start(id);
  return importNow(id);
}

globalThis.resultOf = async (id) => JSON.stringify((await load(id)).result);

globalThis.stackOf = (id) => load(id).catch((error) => error.stack);
