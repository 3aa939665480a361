// A page that loops cannot say so. So it speaks up before the app's code runs, and Flect checks a moment
// later that it still answers. A page in which nothing happens costs nothing.
import { send } from "./link";
import { noteCallback } from "./running";
import { frameAt } from "./sources";

let isWatched = false;

export function expectWork(cause?: Element) {
  if (!isWatched || cause) send({ type: "busy", cause: cause ? frameAt(cause) : null });
  isWatched = true;
}

export function answerPing() {
  isWatched = false;
  send({ type: "pong" });
}

export function watchForLoops() {
  for (const type of ["click", "submit", "input"]) {
    addEventListener(type, ({ target }) => expectWork(target instanceof Element ? target : undefined), true);
  }
  for (const type of ["pointerdown", "pointermove", "keydown", "scroll", "resize", "storage", "drop", "paste"]) {
    addEventListener(type, () => expectWork(), { capture: true, passive: true });
  }
  for (const name of ["setTimeout", "setInterval", "requestAnimationFrame"] as const) {
    const schedule = window[name] as (...parameters: unknown[]) => number;
    const watched = (callback: unknown, ...rest: unknown[]) => {
      const run = (...parameters: unknown[]) => {
        expectWork();
        (callback as (...parameters: unknown[]) => void)(...parameters);
      };
      noteCallback();
      return schedule(typeof callback === "function" ? run : callback, ...rest);
    };
    Object.assign(window, { [name]: watched });
  }
  for (const target of [window, document]) {
    target.addEventListener = (...parameters: Parameters<EventTarget["addEventListener"]>) => {
      noteCallback();
      EventTarget.prototype.addEventListener.apply(target, parameters);
    };
  }
}
