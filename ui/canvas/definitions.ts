// The code of each module, as the compiler wrote it, and the project's settings.
import { hideAlways } from "./passwords";
import { noteModule } from "./stack";

export type Exports = Record<string, unknown>;
type Body = (...environment: unknown[]) => unknown;
/** The app's own modules are `Async`. The others run at once, so that `require` can load them. */
type Format = "Async" | "Module" | "Barrel" | "CommonJs";

export interface Definition {
  links: Map<string, string>;
  format: Format;
  body: Body;
}

export const definitions = new Map<string, Definition>();
const env: Exports = {};
/** While an update is under way: the definitions that it has replaced. */
let replaced: Map<string, Definition | undefined> | null = null;

export function define(id: string, line: number, links: [specifier: string, id: string][], format: Format, body: Body) {
  replaced?.set(id, definitions.get(id));
  definitions.set(id, { links: new Map(links), format, body });
  noteModule(id, line);
}

export function noteReplacedIn(record: typeof replaced) {
  replaced = record;
}

export function definitionOf(id: string) {
  const definition = definitions.get(id);
  if (!definition) throw new Error(`Cannot find ${id}. Flect follows only imports whose path is written out.`);
  return definition;
}

/** The route at which the app starts. */
export const home = () => String(env.BASE_URL ?? "/");

export function configure([variables, defines]: [Exports, Record<string, string>]) {
  Object.assign(env, variables);
  hideAlways(Object.entries(variables).flatMap(([name, value]) => (name.startsWith("VITE_") ? [String(value)] : [])));
  for (const [name, expression] of Object.entries(defines)) {
    const path = name.replace(/^import\.meta\.env\./, "").split(".");
    const last = path.pop() ?? "";
    let owner = name.startsWith("import.meta.env.") ? env : (window as unknown as Exports);
    for (const part of path) {
      owner[part] ??= {};
      owner = owner[part] as Exports;
    }
    owner[last] = new Function(`return ${expression}`)();
  }
  if (location.pathname === "/") history.replaceState(history.state, "", home() + location.search + location.hash);
}

export const metaOf = (id: string) => ({ url: `${location.origin}/${id.replace(/^npm:/, "node_modules/")}`, env });

export const newExports = (): Exports => Object.create(null, { [Symbol.toStringTag]: { value: "Module" } });

/** What `export *` does. */
export function passOn(exports: Exports, source: Exports) {
  for (const name of Object.keys(source).filter((name) => name !== "default" && !(name in exports))) {
    Object.defineProperty(exports, name, { enumerable: true, configurable: true, get: () => source[name] });
  }
}
