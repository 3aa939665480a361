// Times what a page shows against this process's clock.
export const now = () => performance.timeOrigin + performance.now();

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export const median = (values) => percentile(values, 0.5);

/** How far ahead a frame's clock is, from the quickest of several round trips. */
export async function clockOffset(frame) {
  const trips = [];
  for (let trip = 0; trip < 15; trip++) {
    const sent = now();
    const theirs = await frame.evaluate(() => performance.timeOrigin + performance.now());
    const back = now();
    trips.push({ took: back - sent, offset: theirs - (sent + back) / 2 });
  }
  return trips.toSorted((a, b) => a.took - b.took)[0].offset;
}

/** Runs in a page. `window.seen` resolves with the time at which `condition` first holds after a change to the DOM. */
function watch(condition) {
  const holds = new Function(`const title = document.getElementById("title-0"); return title && (${condition});`);
  window.seen = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!holds()) return;
      observer.disconnect();
      resolve(performance.timeOrigin + performance.now());
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  });
}

export const watching = (condition) => `(${watch})(${JSON.stringify(condition)})`;

export function table(head, rows) {
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
