// Runs in QuickJS, after Tailwind's own compiler has put itself on `module.exports`.
const compilers = new Map();
let ownSheets = {};

globalThis.console = { warn() {} };
globalThis.structuredClone = (value) => JSON.parse(JSON.stringify(value));

globalThis.setOwnSheets = (sheets) => {
  ownSheets = sheets;
  return "";
};

globalThis.compile = async ({ path, css }) => {
  compilers.delete(path);
  const compiler = await module.exports.compile(css, {
    async loadStylesheet(id) {
      const name = `${id.replace(/^tailwindcss\/?|^\.\/|\.css$/g, "") || "index"}.css`;
      if (!(name in ownSheets)) throw new Error(`Cannot find \`${id}\`.`);
      return { path: name, base: "", content: ownSheets[name] };
    },
    async loadModule(id) {
      throw new Error(`Cannot load \`${id}\`: plugins and config files are not available.`);
    },
  });
  compilers.set(path, compiler);
  return "";
};

globalThis.build = ({ path, classes }) => compilers.get(path).build(classes);
