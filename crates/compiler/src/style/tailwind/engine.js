// Runs in QuickJS, after loader.js. Each sheet gets a function from new class names to its whole text.
const builders = new Map();

async function withTailwind4({ path, css, tailwind }) {
  const compiler = await requireFrom(`${tailwind}/package.json`, "./dist/lib.js").compile(css, {
    async loadStylesheet(id) {
      const name = `${id.replace(/^tailwindcss\/?|^\.\/|\.css$/g, "") || "index"}.css`;
      if (!existsSync(`${tailwind}/${name}`)) throw new Error(`Cannot find \`${id}\`.`);
      return { path: name, base: "", content: readFileSync(`${tailwind}/${name}`) };
    },
    async loadModule(id) {
      try {
        return { path: id, base: "", module: defaultOf(requireFrom(path, id)) };
      } catch (error) {
        throw new Error(`Cannot load \`${id}\`: ${error.message}`);
      }
    },
  });
  return (classes) => compiler.build(classes);
}

function withTailwind3({ path, css, tailwind, config }) {
  const own = (specifier) => defaultOf(requireFrom(`${tailwind}/package.json`, specifier));
  const [directive = "", named] = css.match(/@config\s+["']([^"']+)["'];?/) ?? [];
  const written = defaultOf(named ? requireFrom(path, named) : config ? requirePath(config) : {});
  // Flect has already found the words that may be classes, and gives them one to a line.
  const settings = own("./resolveConfig.js")({
    ...written,
    content: { files: [], extract: { DEFAULT: (line) => [line] } },
    // This would make one rule's text depend on the others.
    experimental: { ...written.experimental, optimizeUniversalDefaults: false },
  });
  const [postcss, process] = [own("postcss"), own("./lib/processTailwindFeatures.js")];
  const rules = new FinishedRules(postcss);
  let context;
  return async (classes) => {
    const plugin = process(({ createContext }) => () => {
      context ??= rules.follow(createContext(settings, []));
      context.changedContent.push({ content: classes.join("\n"), extension: "words" });
      return context;
    });
    try {
      const output = await postcss([plugin]).process(css.replace(directive, ""), { from: undefined, map: false });
      return rules.complete(output.css);
    } catch (error) {
      throw new Error(error.reason ?? error.message);
    }
  };
}

/** Tailwind 3 passes over every rule that it has generated, at each build. This shows it only the new ones. */
class FinishedRules {
  /** By the first node of each rule. */
  #texts = new Map();
  /** Each layer's rules, in order. A rule is a list of nodes. */
  #layers = {};
  #postcss;

  constructor(postcss) {
    this.#postcss = postcss;
  }

  follow(context) {
    let generated = null;
    return Object.defineProperty(context, "stylesheetCache", {
      get: () => generated && this.#unfinished(),
      set: (layers) => {
        generated = layers;
        for (const [name, [...nodes]] of Object.entries(layers ?? {})) {
          // The defaults are merged with each other.
          this.#layers[name] = name === "defaults" && nodes.length > 0 ? [nodes] : nodes.map((node) => [node]);
        }
      },
    });
  }

  #unfinished() {
    // Tailwind drops a variant of a layer that the sheet leaves out, and so must drop its mark.
    const mark = (text, raws = {}) => this.#postcss.comment({ text, raws: { tailwind: raws.tailwind } });
    const marked = (rule, index) =>
      this.#texts.has(rule[0]) ? [] : [mark(`flect-rule ${index}`, rule[0].raws), ...rule];
    const layers = Object.entries(this.#layers).map(([name, rules]) => [
      name,
      new Set([mark(`flect-layer ${name}`), ...rules.flatMap(marked), mark("flect-end")]),
    ]);
    return Object.fromEntries(layers);
  }

  /** Notes the text of the new rules in `css`, and puts the others back among them. */
  complete(css) {
    return css.replace(/\/\*\s*flect-layer (\w+)\s*\*\/(.*?)\/\*\s*flect-end\s*\*\//gs, (_, name, inside) => {
      const [rules, parts] = [this.#layers[name], inside.split(/\/\*\s*flect-rule (\d+)\s*\*\//)];
      for (let at = 1; at < parts.length; at += 2) this.#texts.set(rules[parts[at]][0], parts[at + 1].trim());
      return rules.map(([first]) => this.#texts.get(first)).join("\n");
    });
  }
}

globalThis.compile = async (sheet) => {
  builders.delete(sheet.path);
  forgetOwnModules();
  builders.set(sheet.path, await (sheet.isLegacy ? withTailwind3 : withTailwind4)(sheet));
  return "";
};

globalThis.build = ({ path, classes }) => builders.get(path)(classes);
