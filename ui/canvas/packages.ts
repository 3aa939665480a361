// Runs packages' modules. Each runs once, at once; only a barrel can run again, to pass on more names.
import { type Definition, definitionOf, definitions, type Exports, metaOf, newExports, passOn } from "./definitions";
import { importStyle, isStyle } from "./styles";
import { loadTuned } from "./tuning";

interface Loaded {
  definition: Definition;
  module: { exports: Exports };
  /** What an `import` of CommonJS sees. */
  namespace?: Exports;
}

const loaded = new Map<string, Loaded>();
const outgrown = new Set<string>();

function load(id: string) {
  const known = loaded.get(id);
  if (known && !outgrown.delete(id)) return known;
  const definition = definitionOf(id);
  const { body, links, format } = definition;
  if (format === "Async")
    throw new Error(`${id} may wait at its top level, so only the app's own modules can import it.`);
  const isCommonJs = format === "CommonJs";
  const module = known?.module ?? {
    exports: isCommonJs ? {} : Object.defineProperty(newExports(), "__esModule", { value: true }),
  };
  const it = { definition, module };
  loaded.set(id, it);

  const { exports } = module;
  const follow = (specifier: string) => links.get(specifier) ?? specifier;
  const require = (specifier: string) => requirePackage(follow(specifier));
  const importNow = (specifier: string) => importPackage(follow(specifier));
  const importLater = async (specifier: string) => importNow(specifier);
  try {
    loadTuned(id, () => {
      if (isCommonJs) body.call(exports, module, exports, require);
      else body(exports, importNow, importLater, (source: Exports) => passOn(exports, source), metaOf(id));
      return module.exports;
    });
  } catch (error) {
    loaded.delete(id);
    throw error;
  }
  return it as Loaded;
}

const requirePackage = (id: string) => (isStyle(id) ? importPackage(id) : load(id).module.exports);

export function importPackage(id: string): Exports {
  if (isStyle(id)) {
    importStyle(id);
    return {};
  }
  const it = load(id);
  const { exports } = it.module;
  if (it.definition.format !== "CommonJs" || (exports?.__esModule && "default" in exports)) return exports;
  const names = Object(exports) === exports ? exports : null;
  it.namespace ??= Object.setPrototypeOf({ ...names, default: exports }, names) as Exports;
  return it.namespace;
}

/** Takes in the definitions that an update has brought. False if one replaces code that has already run. */
export function updatePackages(ids: string[]) {
  const running = ids.filter((id) => loaded.has(id));
  const linksOf = (definition?: Definition) => JSON.stringify([...(definition?.links ?? [])]);
  // A package's file never changes, so it differs only if its imports now lead elsewhere.
  const isSame = (id: string) =>
    id.startsWith("npm:") && linksOf(definitions.get(id)) === linksOf(loaded.get(id)?.definition);
  const isBarrel = (id: string) => definitions.get(id)?.format === "Barrel";
  if (!running.every((id) => isBarrel(id) || isSame(id))) return false;
  // One barrel may pass on all of another, so they all run again.
  const barrels = running.some(isBarrel) ? [...loaded.keys()].filter(isBarrel) : [];
  for (const id of barrels) outgrown.add(id);
  for (const id of barrels) load(id);
  return true;
}
