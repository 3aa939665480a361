// Tries a build, as a whole page or as a hot update, and tells Flect whether it stood.
import type { Boot, HotUpdate, PageError } from "../generated/protocol";
import { describe, forgetReports, report, watchErrors } from "./errors";
import { send } from "./link";
import { importEntry, Replacement } from "./modules";
import { deferComponents, discardComponents, refresh, watchCrashes } from "./react";
import { takeHtmlSources } from "./sources";
import { runScript } from "./stack";
import { isStanding, settle, untilStanding } from "./standing";
import { stores } from "./storage";
import { setStyles } from "./styles";
import { captureView, lastRoute, pauseView, restoreView, resumeView, type View } from "./view";

const LOAD_PATIENCE_MS = 3000;
const UPDATE_PATIENCE_MS = 1000;
/** A crash this soon after rendering, and before the person has done anything, is still the build's fault. */
const PROBATION_MS = 3000;

class Trial {
  /** Why it has failed. */
  faults: PageError[] = [];
  /** Uncaught errors, which are faults only if the page does not stand. */
  exceptions: PageError[] = [];
  crashed = false;
  phase: "trying" | "probation" | "passed" | "failed" = "trying";
  private timer?: number;

  constructor(readonly build: number) {
    forgetReports();
    send({ type: "hello", build });
    for (const store of stores) store.hold();
  }

  hasFailed = () => this.crashed || this.faults.length > 0;

  pass(view: View | null) {
    if (view) restoreView(view);
    resumeView();
    for (const store of stores) store.release();
    for (const error of this.exceptions.splice(0)) report(error);
    send({ type: "rendered", build: this.build });
    this.phase = "probation";
    this.timer = setTimeout(() => this.endProbation(), PROBATION_MS);
  }

  endProbation() {
    if (this.phase !== "probation") return;
    this.phase = "passed";
    clearTimeout(this.timer);
    for (const store of stores) store.settle();
  }

  fail(intact: boolean) {
    this.phase = "failed";
    for (const store of stores) store.rollBack();
    const errors = [...this.faults, ...this.exceptions.splice(0)];
    if (errors.length === 0) {
      errors.push(
        this.crashed
          ? describe("exception", "The app threw while rendering.")
          : describe("blank", "The app runs but shows nothing."),
      );
    }
    send({ type: "failed", build: this.build, errors, intact });
    if (intact) resumeView();
  }
}

let trial: Trial;
let isLeaving = false;
const entries: Promise<unknown>[] = [];

export function runEntry(id: string) {
  const run = async () => importEntry(id);
  entries.push(run().catch((error) => trial.faults.push(describe("exception", error))));
}

export async function loadPage({ build, view }: Boot) {
  trial = new Trial(build);
  watchPage();
  await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve, { once: true }));
  takeHtmlSources();
  await Promise.all(entries);
  await untilStanding(LOAD_PATIENCE_MS, trial.hasFailed);
  await settle();
  if (!trial.hasFailed() && isStanding()) trial.pass(view === null ? null : JSON.parse(view));
  // The route may be one that the app no longer has.
  else if (isBlankAtRoute()) leave("/");
  else trial.fail(false);
}

export async function applyUpdate({ build, script, removed, styles }: HotUpdate) {
  const view = captureView();
  pauseView();
  const wasStanding = isStanding();
  endProbation();
  trial = new Trial(build);
  const replacement = new Replacement();
  const undoStyles = setStyles(styles, removed);
  let keptOldComponents = true;
  deferComponents();
  try {
    await replacement.define(async () => (script ? runScript(script, `update-${build}`) : undefined), removed);
    if (!(await replacement.run())) return needReload(build);
    const failure = refresh();
    keptOldComponents = failure !== null;
    if (failure?.error) trial.faults.push(describe("exception", failure.error));
  } catch (error) {
    discardComponents();
    trial.faults.push(describe("exception", error));
  }
  await settle();
  if (wasStanding) await untilStanding(UPDATE_PATIENCE_MS, trial.hasFailed);
  if (!keptOldComponents && !trial.hasFailed() && (isStanding() || !wasStanding)) return trial.pass(view);
  if (!keptOldComponents && isBlankAtRoute()) return needReload(build);
  replacement.undo();
  undoStyles();
  const intact = keptOldComponents && !trial.crashed && isStanding();
  if (intact && view) restoreView(view);
  trial.fail(intact);
}

/** From here on, a crash is the doing of whoever is using the app, and no longer of the build. */
export const endProbation = () => trial.endProbation();

export function reload() {
  captureView();
  leave(null);
}

function isBlankAtRoute() {
  return !trial.hasFailed() && trial.exceptions.length === 0 && location.pathname !== "/";
}

function needReload(build: number) {
  for (const store of stores) store.rollBack();
  send({ type: "needsReload", build });
}

function leave(route: string | null) {
  isLeaving = true;
  pauseView();
  if (route !== null) history.replaceState(null, "", route);
  location.reload();
}

function watchPage() {
  watchErrors((error, atLoad) => {
    if (trial.phase === "trying") (atLoad ? trial.faults : trial.exceptions).push(error);
    else if (trial.crashed && trial.phase === "probation") trial.exceptions.push(error);
    else report(error);
  });
  watchCrashes(async () => {
    trial.crashed = true;
    pauseView();
    const { phase } = trial;
    // React reports the error after it has taken the root down.
    await settle();
    if (phase === "probation") {
      trial.fail(false);
    } else if (phase === "passed" || (phase === "failed" && lastRoute() !== null)) {
      send({ type: "crashed" });
      leave(lastRoute());
    }
  });
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, endProbation, true);
  // An app must not hold up a reload that Flect needs.
  addEventListener("beforeunload", (event) => isLeaving && event.stopImmediatePropagation(), true);
}
