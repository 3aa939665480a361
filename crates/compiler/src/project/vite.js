// Runs in QuickJS, after loader.js. Every package is a stand-in that only remembers where it came from.
const ORIGIN = Symbol("origin");

function standIn(origin, options) {
  return new Proxy(class {}, {
    get(_, name) {
      if (name === ORIGIN) return { origin, options };
      if (name === "__esModule") return true;
      if (name === Symbol.toPrimitive) return () => origin;
      if (name === Symbol.iterator)
        return function* () {
          yield standIn(origin, options);
        };
      return name === "then" || typeof name === "symbol" ? undefined : standIn(origin, options);
    },
    apply: (_target, _this, [first]) => standIn(origin, first),
    construct: (_target, [first]) => standIn(origin, first),
  });
}

const isPlain = (value) => value?.constructor === Object;

function mergeConfig(first, second) {
  const merged = { ...first };
  for (const [name, value] of Object.entries(second)) {
    if (Array.isArray(value) && Array.isArray(merged[name])) merged[name] = [...merged[name], ...value];
    else merged[name] = isPlain(value) && isPlain(merged[name]) ? mergeConfig(merged[name], value) : value;
  }
  return merged;
}

const VITE = {
  __esModule: true,
  defineConfig: (config) => config,
  mergeConfig,

  normalizePath: (path) => path,
};

globalThis.standInFor = (specifier) => {
  if (specifier.startsWith(".")) return undefined;
  if (!/^(?:(?:rolldown-)?vite|vitest\/config)$/.test(specifier)) return standIn(specifier);
  return new Proxy(VITE, { get: (own, name) => own[name] ?? standIn("vite")[name] });
};

async function pluginsOf(list, file) {
  const plugins = [];
  for (const pending of Array.isArray(list) ? list : [list]) {
    const plugin = await pending;
    if (Array.isArray(plugin)) plugins.push(...(await pluginsOf(plugin, file)));
    else if (plugin) {
      const { origin, options } = plugin[ORIGIN] ?? plugin.name?.[ORIGIN] ?? {};
      plugins.push({ name: origin ?? String(plugin.name ?? plugin.postcssPlugin ?? "unnamed"), file, options });
    }
  }
  return plugins;
}

const text = (value) => (typeof value === "string" ? value : undefined);
const named = (plugins) => plugins.map(({ name, file }) => ({ name, file }));

globalThis.vite = async ({ path, setting: { production, variables } }) => {
  let hasLoadedVariables = false;
  VITE.loadEnv = () => {
    hasLoadedVariables = true;
    return { ...variables };
  };
  const mode = production ? "production" : "development";
  process.env.NODE_ENV = mode;
  const exported = defaultOf(requirePath(path));
  const isFunction = typeof exported === "function" && !exported[ORIGIN];
  const given = await (isFunction ? exported({ mode, command: production ? "build" : "serve" }) : exported);
  // A package's own defineConfig adds plugins that cannot be known.
  const wrapper = given[ORIGIN];
  const config = wrapper ? { ...wrapper.options, plugins: [given] } : given;

  const { alias = [] } = config.resolve ?? {};
  const aliases = Array.isArray(alias)
    ? alias
    : Object.entries(alias).map(([find, replacement]) => ({ find, replacement }));
  const plugins = await pluginsOf(config.plugins, path);
  const input = (config.build?.rolldownOptions ?? config.build?.rollupOptions)?.input ?? [];
  const sources = [
    config.oxc?.jsx?.importSource,
    config.esbuild?.jsxImportSource,
    ...plugins.map(({ options }) => options?.jsxImportSource),
  ];
  const expression = (value) => text(value) ?? JSON.stringify(value) ?? "undefined";
  return JSON.stringify({
    aliases: aliases
      .filter(({ replacement }) => text(replacement) !== undefined)
      .map(({ find, replacement }) =>
        find instanceof RegExp
          ? { find: "", pattern: find.source, replacement: replacement.replace(/\$(\d)/g, "$${$1}") }
          : { find, replacement },
      ),
    root: text(config.root),
    base: text(config.base) === "" ? "./" : text(config.base),
    publicDir: text(config.publicDir),
    envDir: text(config.envDir),
    hasLoadedVariables,
    jsxSource: sources.find(text),
    defines: Object.fromEntries(Object.entries(config.define ?? {}).map(([name, value]) => [name, expression(value)])),
    pages: (typeof input === "string" ? [input] : Object.values(input)).filter(text),
    plugins: named(plugins),
  });
};

globalThis.postcss = async ({ path }) => {
  const { plugins = [] } = defaultOf(requirePath(path));
  const list = Array.isArray(plugins) ? plugins : Object.keys(plugins).filter((name) => plugins[name]);
  return JSON.stringify({
    plugins: named(
      await pluginsOf(
        list.map((it) => (text(it) ? standIn(it) : it)),
        path,
      ),
    ),
  });
};
