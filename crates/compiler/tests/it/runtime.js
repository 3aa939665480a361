// The least that a page needs to run a build's script, after ui/canvas/modules.ts.
const definitions = new Map();
const instances = new Map();

const add = (isPackage) => (id, _line, links, body) => definitions.set(id, { links: new Map(links), body, isPackage });
globalThis.__flect = { define: add(false), definePackage: add(true) };
globalThis.console = { error() {}, warn() {} };

function requirePackage(id) {
  if (!instances.has(id)) {
    const { body, links } = definitions.get(id);
    const module = { exports: {} };
    instances.set(id, module);
    body(module, module.exports, (specifier) => requirePackage(links.get(specifier)));
  }
  return instances.get(id).exports;
}

async function load(id) {
  if (id.endsWith(".css")) return {};
  const { body, links, isPackage } = definitions.get(id);
  if (isPackage) {
    const exports = requirePackage(id);
    return exports.__esModule ? exports : { ...exports, default: exports };
  }
  if (!instances.has(id)) {
    const exports = Object.create(null);
    instances.set(id, { exports });
    const follow = (specifier) => load(links.get(specifier));
    const exportAll = (source) => {
      for (const name of Object.keys(source).filter((name) => name !== "default" && !(name in exports))) {
        Object.defineProperty(exports, name, { enumerable: true, configurable: true, get: () => source[name] });
      }
    };
    const sign = () => (type) => type;
    await body(exports, follow, follow, exportAll, { env: { DEV: true } }, () => {}, sign);
  }
  return instances.get(id).exports;
}

globalThis.resultOf = async (id) => JSON.stringify((await load(id)).result);

globalThis.stackOf = (id) => load(id).catch((error) => error.stack);
