// Tries a build, as a whole page or as a hot update, and tells Flect whether it stood.
import type { Boot, HotUpdate, PageError } from "../generated/protocol";
import { home } from "./definitions";
import { describe, forgetReports, report, watchErrors } from "./errors";
import { outerPage, send } from "./link";
import { importEntry, Replacement } from "./modules";
import { refreshPreact, usesPreact } from "./preact";
import { deferComponents, discardComponents, refresh, releaseComponents, watchCrashes, watchFallbacks } from "./react";
import { takeHtmlSources } from "./sources";
import { runScript } from "./stack";
import { isStanding, settle, untilStanding, untilStandingStill } from "./standing";
import { local } from "./storage";
import { setStyles } from "./styles";
import { captureView, lastRoute, pauseView, restoreView, resumeView, type View } from "./view";

const LOAD_PATIENCE_MS = 3000;
const UPDATE_PATIENCE_MS = 1000;
/** A crash this soon after rendering, and before the person has done anything, is still the build's fault. */
const PROBATION_MS = 3000;

/** Taken before it is watched, so that a page at rest stays at rest. */
const later = setTimeout.bind(window);

class Trial {
  /** Why it has failed. */
  faults: PageError[] = [];
  /** Uncaught errors, which are faults only if the page does not stand. */
  exceptions: PageError[] = [];
  crashed = false;
  phase: "trying" | "probation" | "settled" | "failed" = "trying";
  private timer?: number;

  constructor(readonly build: number) {
    forgetReports();
    send({ type: "hello", build });
  }

  hasFailed = () => this.crashed || this.faults.length > 0;

  pass(view: View | null) {
    if (view) restoreView(view);
    resumeView();
    for (const error of [...this.faults.splice(0), ...this.exceptions.splice(0)]) report(error);
    local.flush();
    send({ type: "rendered", build: this.build });
    this.phase = "probation";
    this.timer = later(() => this.phase === "probation" && this.settle(), PROBATION_MS);
  }

  settle() {
    this.phase = "settled";
    clearTimeout(this.timer);
    send({ type: "settled" });
  }

  fail(intact: boolean) {
    this.phase = intact ? "settled" : "failed";
    const errors = [...this.faults, ...this.exceptions.splice(0)];
    const unexplained = this.crashed
      ? describe("exception", "The app threw while rendering.")
      : describe("blank", "The app runs but shows nothing.");
    local.flush();
    send({ type: "failed", build: this.build, errors: errors.length > 0 ? errors : [unexplained], intact });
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

export async function loadPage({ build, view, proven }: Boot) {
  trial = new Trial(build);
  if (outerPage) return;
  watchPage();
  // Going home cannot help an app that was loaded there and sent itself elsewhere.
  const wasLoadedAtHome = location.pathname === home();
  await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve, { once: true }));
  takeHtmlSources();
  await Promise.all(entries);
  await untilStandingStill(LOAD_PATIENCE_MS, trial.hasFailed);
  if (isLeaving) return;
  if ((proven || !trial.hasFailed()) && isStanding()) {
    trial.pass(view === null ? null : JSON.parse(view));
    if (proven) trial.settle();
  } else if (!wasLoadedAtHome && (proven || isMerelyBlank())) {
    // The route may be one that the app no longer has, or the only one that is broken.
    for (const error of [...trial.faults, ...trial.exceptions]) report(error);
    leave(home());
  } else {
    trial.fail(false);
  }
}

export async function applyUpdate({ build, script, removed, styles }: HotUpdate) {
  const view = captureView();
  if (local.isAhead()) return send({ type: "needsReload", build });
  pauseView();
  const wasStanding = isStanding();
  if (trial.phase === "probation") trial.settle();
  trial = new Trial(build);
  const replacement = new Replacement();
  const undoStyles = setStyles(styles, removed);
  let keptOldComponents = true;
  deferComponents();
  try {
    await replacement.define(async () => (script ? runScript(script, `update-${build}`) : undefined), removed);
    if (!(await replacement.run())) return send({ type: "needsReload", build });
    if (usesPreact()) {
      releaseComponents();
      if (!refreshPreact()) return send({ type: "needsReload", build });
    }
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
  if (!keptOldComponents && isMerelyBlank() && location.pathname !== home())
    return send({ type: "needsReload", build });
  const isUndone = replacement.undo();
  undoStyles();
  const intact = keptOldComponents && isUndone && !trial.crashed && isStanding();
  if (intact && view) restoreView(view);
  trial.fail(intact);
}

/** From here on, what happens is the doing of whoever is using the app, and no longer of the build. */
export function endProbation() {
  if (trial.phase === "probation" || trial.phase === "failed") trial.settle();
}

export function reload() {
  captureView();
  leave(null);
}

/** Flect is about to close the page without unloading it, so an app that saves on leaving is told by hand. */
export function sayGoodbye() {
  for (const type of ["beforeunload", "pagehide"]) dispatchEvent(new Event(type));
  local.flush();
}

const isMerelyBlank = () => !trial.hasFailed() && trial.exceptions.length === 0;

function leave(route: string | null) {
  isLeaving = true;
  pauseView();
  dispatchEvent(new Event("beforeunload"));
  if (route !== null) history.replaceState(null, "", route);
  location.reload();
}

function watchPage() {
  watchErrors((error, atLoad) => {
    if (trial.phase === "trying") (atLoad ? trial.faults : trial.exceptions).push(error);
    else if (trial.crashed && trial.phase === "probation") trial.exceptions.push(error);
    else report(error);
  });
  watchFallbacks((error) => trial.phase === "trying" && trial.faults.push(describe("exception", error)));
  watchCrashes(async () => {
    trial.crashed = true;
    pauseView();
    const { phase } = trial;
    // React reports the error after it has taken the root down.
    await settle();
    if (phase === "probation") {
      trial.fail(false);
    } else if (phase === "settled") {
      send({ type: "crashed" });
      leave(lastRoute());
    }
  });
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, endProbation, true);
  // The app has had its own copy of this event, and must not hold up a reload that Flect needs.
  addEventListener("beforeunload", (event) => isLeaving && event.isTrusted && event.stopImmediatePropagation(), true);
  addEventListener("pagehide", (event) => event.isTrusted && send({ type: "left" }), true);
}
