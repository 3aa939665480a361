// Runs the app's test files, with the Vitest API, in a page of their own.
import type { TestReport } from "../../generated/protocol";
import { core } from "./core";
import { assert, expect, realTimeout, vi } from "./expect";

type Body = (...parameters: unknown[]) => unknown;
type Mode = "run" | "skip" | "only";
type Hook = "beforeAll" | "afterAll" | "beforeEach" | "afterEach";

interface Task {
  name: string;
  mode: Mode;
  body?: Body;
  timeout: number;
  /** Set for a suite. */
  tasks?: Task[];
  hooks: Record<Hook, Body[]>;
}

const DEFAULT_TIMEOUT_MS = 5000;

function newTask(name: string, mode: Mode, body?: Body, timeout = DEFAULT_TIMEOUT_MS): Task {
  return { name, mode, body, timeout, hooks: { beforeAll: [], afterAll: [], beforeEach: [], afterEach: [] } };
}

/** The suite whose body is being read. */
let collecting = newTask("", "run");

function declarer(isSuite: boolean) {
  const withMode = (mode: Mode) => {
    const declare = (name: unknown, ...rest: unknown[]) => {
      const body = rest.find((part) => typeof part === "function") as Body | undefined;
      const timeout = rest
        .map((part) => (part as { timeout?: number })?.timeout ?? part)
        .find((part) => typeof part === "number");
      const task = newTask(typeof name === "function" ? name.name : String(name), body ? mode : "skip", body, timeout);
      collecting.tasks?.push(isSuite ? { ...task, tasks: [] } : task);
    };
    const each = (rows: unknown[]) => (name: string, body: Body) => {
      for (const row of rows) {
        const values = Array.isArray(row) ? row : [row];
        declare(titled(name, values), () => body(...values));
      }
    };
    return Object.assign(declare, { each });
  };
  const [run, skip] = [withMode("run"), withMode("skip")];
  const skipIf = (condition: unknown) => (condition ? skip : run);
  return Object.assign(run, {
    skip,
    todo: skip,
    only: withMode("only"),
    concurrent: run,
    skipIf,
    runIf: (condition: unknown) => skipIf(!condition),
  });
}

function titled(name: string, values: unknown[]) {
  const show = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const left = [...values];
  return name.replace(/%[sdifjo]|\$(\w+)/g, (_, key) => show(key ? Object(values[0])[key] : left.shift()));
}

async function collect(suite: Task) {
  collecting = suite;
  await suite.body?.();
  for (const task of suite.tasks ?? []) if (task.tasks) await collect(task);
}

const hasOnly = (task: Task): boolean => task.mode === "only" || (task.tasks ?? []).some(hasOnly);

function within(timeout: number, body: Body) {
  const late = new Promise((_, reject) =>
    realTimeout(reject, timeout, new Error(`It took longer than ${timeout} ms.`)),
  );
  return Promise.race([(async () => body({ expect }))(), late]);
}

class Run {
  readonly report: TestReport = { passed: 0, skipped: 0, failures: [] };

  /** Says whether all of `bodies` ran. What one returns, if it is a function, is added to `cleanUps`. */
  async attempt(path: Task[], bodies: Body[], cleanUps: Body[] = []) {
    try {
      for (const body of bodies) {
        const cleanUp = await within(path.at(-1)?.timeout ?? DEFAULT_TIMEOUT_MS, body);
        if (typeof cleanUp === "function") cleanUps.unshift(cleanUp as Body);
      }
      return true;
    } catch (error) {
      const failure = core.describe("test", error);
      this.report.failures.push({
        ...failure,
        message: `${path.map(({ name }) => name).join(" > ")}: ${failure.message}`,
      });
      return false;
    }
  }

  async run(path: Task[], task: Task, isSkipped: boolean) {
    const { tasks, body, hooks } = task;
    if (tasks) {
      const cleanUps = [...hooks.afterAll];
      const isReady = !isSkipped && (await this.attempt(path, hooks.beforeAll, cleanUps));
      const isNarrowed = tasks.some(hasOnly);
      for (const child of tasks)
        await this.run([...path, child], child, !isReady || child.mode === "skip" || (isNarrowed && !hasOnly(child)));
      if (!isSkipped) await this.attempt(path, cleanUps);
    } else if (isSkipped || !body) {
      this.report.skipped++;
    } else {
      const cleanUps = path.flatMap((suite) => suite.hooks.afterEach).reverse();
      const passed =
        (await this.attempt(
          path,
          path.flatMap((suite) => suite.hooks.beforeEach),
          cleanUps,
        )) && (await this.attempt(path, [body]));
      if ((await this.attempt(path, cleanUps)) && passed) this.report.passed++;
    }
  }
}

async function runTests() {
  const hook = (name: Hook) => (body: Body) => collecting.hooks[name].push(body);
  const [describe, test] = [declarer(true), declarer(false)];
  const api = {
    describe,
    suite: describe,
    test,
    it: test,
    expect,
    assert,
    vi,
    beforeAll: hook("beforeAll"),
    afterAll: hook("afterAll"),
    beforeEach: hook("beforeEach"),
    afterEach: hook("afterEach"),
  };
  // Tests may import these or use them as globals. The second flag lets React's `act` work.
  Object.assign(globalThis, api, { __flectVitest: api, IS_REACT_ACT_ENVIRONMENT: true });
  const run = new Run();
  for (const [name, load] of Object.entries<Body>(Reflect.get(globalThis, "__flectTestFiles"))) {
    const file = { ...newTask(name, "run", load), tasks: [] };
    if (await run.attempt([file], [() => collect(file)])) await run.run([file], file, false);
    vi.useRealTimers();
    vi.restoreAllMocks();
    vi.unstubAllGlobals();
  }
  return run.report;
}

core.provide({ runTests });
