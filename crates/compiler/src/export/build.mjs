// The pages run as they are written, so building only gathers them in dist/.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";

const { dependencies = {} } = JSON.parse(readFileSync("package.json", "utf8"));
const isServed = (name) => !/^(\.|(dist|node_modules|build\.mjs|package(-lock)?\.json)$)/.test(name);
const packages = Object.keys(dependencies).map((name) => `node_modules/${name}`);

rmSync("dist", { recursive: true, force: true });
for (const path of [...readdirSync(".").filter(isServed), ...packages]) {
  cpSync(path, `dist/${path}`, { recursive: true });
}
