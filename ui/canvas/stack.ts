// Runs the scripts that define modules, and reads stack traces back into those modules.
import type { Frame } from "../generated/protocol";

const MAX_FRAMES = 5;
const FRAME = /((?:blob:)?[a-z-]+:\/\/[^\s()]+?):(\d+):(\d+)\)?$/gm;
// biome-ignore lint/security/noGlobalEval: running the app's own code is what the canvas is for
const evaluate = globalThis.eval;

/** By script address: each module in it and the line on which it starts, in order. */
const scripts = new Map<string, [id: string, line: number][]>();
let current: [id: string, line: number][] = [];
scripts.set(`${location.origin}/@flect/app.js`, current);

export function noteModule(id: string, line: number) {
  current.push([id, line]);
}

let evalKeepsNames: boolean | undefined;

/** `eval` saves a trip to another process, where the engine names its code in stack traces. */
export async function runScript(text: string, name: string) {
  current = [];
  evalKeepsNames ??= evaluate("new Error().stack\n//# sourceURL=flect://probe").includes("flect://probe");
  if (evalKeepsNames) {
    const url = `${location.origin}/@flect/${name}.js`;
    scripts.set(url, current);
    evaluate(`${text}\n//# sourceURL=${url}`);
    return;
  }
  const script = document.createElement("script");
  script.src = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  scripts.set(script.src, current);
  await new Promise((resolve, reject) => {
    Object.assign(script, { onload: resolve, onerror: reject });
    document.head.append(script);
  });
  URL.revokeObjectURL(script.src);
  script.remove();
}

/** The frames that are the app's own, without those of packages and of this runtime. */
export function framesOf(stack: string): Frame[] {
  const frames: Frame[] = [];
  for (const [, url = "", lineText, columnText] of stack.matchAll(FRAME)) {
    const [line, column] = [Number(lineText), Number(columnText)];
    const modules = scripts.get(url);
    const module = modules?.findLast(([, start]) => start <= line);
    if (module && !module[0].startsWith("npm:")) frames.push({ script: module[0], line: line - module[1] + 1, column });
    if (!modules && url.startsWith(`${location.origin}/`) && !url.includes("/@flect/")) {
      frames.push({ script: new URL(url).pathname, line, column });
    }
  }
  return frames.slice(0, MAX_FRAMES);
}
