// Which of the app's modules is running its top level just now, and what that leaves behind.

export interface Run {
  id: string;
  /** Whether it has set a timer or a page-wide listener, which would live on beside its replacement's. */
  hasCallbacks: boolean;
  contexts: number;
}

let current: Run | null = null;

export const currentRun = () => current;

export function setRun(run: Run | null) {
  current = run;
}

export function noteCallback() {
  if (current) current.hasCallbacks = true;
}
