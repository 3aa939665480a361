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
  });
  const [postcss, process] = [own("postcss"), own("./lib/processTailwindFeatures.js")];
  let context;
  return async (classes) => {
    const plugin = process(({ createContext }) => () => {
      context ??= createContext(settings, []);
      context.changedContent.push({ content: classes.join("\n"), extension: "words" });
      return context;
    });
    try {
      return (await postcss([plugin]).process(css.replace(directive, ""), { from: undefined, map: false })).css;
    } catch (error) {
      throw new Error(error.reason ?? error.message);
    }
  };
}

globalThis.compile = async (sheet) => {
  builders.delete(sheet.path);
  forgetOwnModules();
  builders.set(sheet.path, await (sheet.isLegacy ? withTailwind3 : withTailwind4)(sheet));
  return "";
};

globalThis.build = ({ path, classes }) => builders.get(path)(classes);
