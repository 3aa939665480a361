// Answers Flect's questions about the page. Each tool is a script of its own, fetched on first use.
import type { ErrorCode, Question } from "../generated/protocol";
import { watchCalls } from "./broker/calls";
import { asText, describe, forgetReports } from "./errors";
import { send } from "./link";
import { takeDialogs } from "./outside";
import { isPasswordField, passwordHider } from "./passwords";
import { frameAt, originOf, reactValue } from "./sources";
import { isStanding, settle } from "./standing";
import { endProbation, sayGoodbye } from "./trial";
import { setValue } from "./view";
import { expectWork } from "./watchdog";

export type Answers = {
  [Type in Question["type"]]?: (question: Extract<Question, { type: Type }>, signal: AbortSignal) => unknown;
};

class Refusal {
  constructor(
    readonly code: ErrorCode,
    readonly message: string,
    readonly help: string,
  ) {}
}

const answers: Answers = { leave: sayGoodbye };
const open = new Map<number, AbortController>();

/** What the tools share with the runtime. */
export const core = {
  provide: (more: Answers) => Object.assign(answers, more),
  Refusal,
  describe,
  endProbation,
  forgetReports,
  frameAt,
  isPasswordField,
  isStanding,
  originOf,
  passwordHider,
  reactValue,
  send,
  setValue,
  settle,
  watchCalls,
  takeDialogs,
};

// A tool keeps state, such as the ids of nodes, so questions that arrive together must share one copy.
const toolLoads = new Map<string, Promise<unknown>>();

function loadTool(type: Question["type"]) {
  const name = type === "draw" ? "camera" : type === "runTests" ? "tester" : "inspector";
  const load = toolLoads.get(name) ?? runScript(`/@flect/${name}.js`);
  toolLoads.set(name, load);
  load.catch(() => toolLoads.delete(name));
  return load;
}

function runScript(address: string) {
  const script = document.createElement("script");
  script.src = address;
  return new Promise((resolve, reject) => {
    Object.assign(script, { onload: resolve, onerror: reject });
    document.documentElement.append(script);
  }).finally(() => script.remove());
}

export async function answer(id: number, question: Question) {
  const controller = new AbortController();
  open.set(id, controller);
  expectWork();
  try {
    if (!answers[question.type]) await loadTool(question.type);
    controller.signal.throwIfAborted();
    const value = await answers[question.type]?.(question as never, controller.signal);
    send({ type: "answer", id, value: value ?? null }, question.type === "draw" ? undefined : passwordHider());
  } catch (error) {
    const unexpected = () => new Refusal("unavailable", `The page could not answer: ${asText(error)}`, "Try again.");
    send({ type: "refusal", id, problem: { ...(error instanceof Refusal ? error : unexpected()) } }, passwordHider());
  } finally {
    open.delete(id);
  }
}

export function withdraw(id: number) {
  open.get(id)?.abort();
}
