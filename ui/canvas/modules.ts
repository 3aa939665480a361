// Runs the app's own modules. A hot update replaces some of them, and can be taken back.
import {
  type Definition,
  definitionOf,
  definitions,
  type Exports,
  metaOf,
  newExports,
  noteReplacedIn,
  passOn,
} from "./definitions";
import { importPackage, updatePackages } from "./packages";
import { createSignature, isRefreshable, register, registerExports, replaces } from "./react";
import { currentRun, type Run, setRun } from "./running";
import { isStyle } from "./styles";

interface Instance {
  exports: Exports;
  evaluated: Promise<unknown>;
  run: Run;
  isDone: boolean;
  /** Whether it has an `export *`, and so a list of names that an edit elsewhere can outdate. */
  isBarrel?: boolean;
  /** The module that it is waiting to import, which is how a cycle is seen. */
  awaits?: Instance;
}

const instances = new Map<string, Instance>();
const importers = new Map<string, Set<string>>();
/** Those among them that take all of a module's exports, and so would miss a new one. */
const wholeImporters = new Map<string, Set<string>>();
const entries = new Set<string>();

export function importEntry(id: string) {
  entries.add(id);
  return load(id);
}

function load(id: string, waiter?: Instance): Exports | Promise<Exports> {
  if (isStyle(id) || definitionOf(id).format !== "Async") return importPackage(id);
  const instance = instances.get(id) ?? evaluate(id, waiter);
  if (instance.isDone) return instance.exports;
  for (let link: Instance | undefined = instance; link; link = link.awaits) {
    if (link === waiter) return instance.exports;
  }
  if (waiter) waiter.awaits = instance;
  return instance.evaluated.then(() => instance.exports);
}

function evaluate(id: string, waiter?: Instance) {
  const { body, links } = definitionOf(id);
  const exports = newExports();
  const run = { id, hasCallbacks: false, contexts: 0 };
  const instance: Instance = { exports, run, evaluated: Promise.resolve(), isDone: false };
  instances.set(id, instance);
  if (waiter) waiter.awaits = instance;

  const follow = (specifier: string, takesAll: boolean) => {
    const target = links.get(specifier) ?? specifier;
    for (const known of takesAll ? [importers, wholeImporters] : [importers]) {
      known.set(target, (known.get(target) ?? new Set<string>()).add(id));
    }
    return target;
  };
  const importStatic = (specifier: string, wanted?: { importedNames: string[] }) => {
    const target = follow(specifier, !wanted);
    setRun(null);
    const loaded = load(target, instance);
    // The compiler has checked all but CommonJS, whose exports only running it can tell.
    const isCommonJs = definitions.get(target)?.format === "CommonJs";
    const missing = isCommonJs && wanted?.importedNames.find((name) => !(name in loaded));
    if (missing) throw new SyntaxError(`${specifier} has no export ${missing}.`);
    const resume = (imported: Exports) => {
      setRun(run);
      return imported;
    };
    return loaded instanceof Promise ? loaded.then(resume) : resume(loaded);
  };
  const importDynamic = async (specifier: string) => load(follow(specifier, true));
  const exportAll = (source: Exports) => {
    instance.isBarrel = true;
    passOn(exports, source);
  };
  const registerLocal = (type: unknown, name: string) => register(type, `${id} ${name}`);

  setRun(run);
  const running = body(exports, importStatic, importDynamic, exportAll, metaOf(id), registerLocal, createSignature);
  instance.evaluated = Promise.resolve(running)
    .finally(() => currentRun() === run && setRun(null))
    .then(() => {
      instance.isDone = true;
      instance.awaits = undefined;
      registerExports(id, exports);
    });
  return instance;
}

/** One hot update. After `undo`, the registry is as it was before. */
export class Replacement {
  private readonly definitions = new Map<string, Definition | undefined>();
  private readonly instances = new Map<string, Instance>();

  /** `defineAll` runs the script that holds the new definitions. */
  async define(defineAll: () => Promise<void>, removed: string[]) {
    noteReplacedIn(this.definitions);
    try {
      await defineAll();
    } finally {
      noteReplacedIn(null);
    }
    for (const id of removed) {
      this.definitions.set(id, definitions.get(id));
      definitions.delete(id);
      this.retire(id);
    }
  }

  /** Runs the changed modules, and their importers up to where React can take over. False if only a new page will do. */
  async run() {
    const defined = [...this.definitions.keys()].filter((id) => definitions.has(id));
    const isStuck = [...this.instances.values()].some(({ run }) => run.hasCallbacks);
    if (isStuck || !updatePackages(defined)) return false;
    let changed = defined.filter((id) => instances.has(id));
    while (changed.length > 0) {
      const stale = new Set(changed);
      const boundaries: string[] = [];
      for (const id of stale) {
        const instance = instances.get(id);
        if (entries.has(id) || instance?.run.hasCallbacks) return false;
        const isBoundary = instance?.isDone && isRefreshable(instance.exports);
        if (isBoundary) boundaries.push(id);
        for (const importer of importers.get(id) ?? []) {
          if ((!isBoundary || instances.get(importer)?.isBarrel) && isRunningImporter(importer, id))
            stale.add(importer);
        }
      }
      for (const id of stale) this.retire(id);
      changed = [];
      for (const id of boundaries) {
        const missed = importersLeftBehind(id, this.instances.get(id)?.exports ?? {}, await load(id));
        changed.push(...missed.filter((above) => !stale.has(above)));
      }
    }
    return true;
  }

  /** Says whether that is all there was to it: new code that has set timers or listeners cannot be taken back. */
  undo() {
    const replacements = [...this.definitions.keys(), ...this.instances.keys()].map((id) => instances.get(id));
    const isClean = !replacements.some((instance) => instance?.run.hasCallbacks);
    for (const [id, definition] of this.definitions) {
      instances.delete(id);
      if (definition) definitions.set(id, definition);
      else definitions.delete(id);
    }
    for (const [id, instance] of this.instances) instances.set(id, instance);
    return isClean;
  }

  private retire(id: string) {
    const instance = instances.get(id);
    if (instance && !this.instances.has(id)) this.instances.set(id, instance);
    instances.delete(id);
  }
}

function isRunningImporter(importer: string, id: string) {
  return instances.has(importer) && [...(definitions.get(importer)?.links.values() ?? [])].includes(id);
}

const runningImportersOf = (id: string) =>
  [...(importers.get(id) ?? [])].filter((importer) => isRunningImporter(importer, id));

/** The importers that still hold `before`, where React cannot bring them up to `after`. */
function importersLeftBehind(id: string, before: Exports, after: Exports) {
  const isSwapped = isRefreshable(after) && Object.keys(before).every((name) => replaces(after[name], before[name]));
  if (!isSwapped) return runningImportersOf(id);
  const hasGrown = Object.keys(after).length > Object.keys(before).length;
  return hasGrown ? runningImportersOf(id).filter((importer) => wholeImporters.get(id)?.has(importer)) : [];
}
