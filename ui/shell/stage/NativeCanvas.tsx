import { useEffect, useRef } from "react";
import type { Bounds } from "../host/native";
import { report } from "../state/notices";

const native = () => import("../host/native");

function place(bounds: Bounds | null) {
  native()
    .then(({ placeCanvas }) => placeCanvas(bounds))
    .catch(report);
}

function enter() {
  native()
    .then(({ focusCanvas }) => focusCanvas())
    .catch(report);
}

/** The canvas in the window: a webview of its own, laid over the space that this element keeps for it. */
export function NativeCanvas({ placed }: { placed: boolean }) {
  const space = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const element = space.current;
    if (!placed || !element) return place(null);
    // Whatever moves the space also resizes it.
    const observer = new ResizeObserver(() => {
      const { x, y, width, height } = element.getBoundingClientRect();
      place({ x, y, width, height });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [placed]);

  return (
    <>
      {placed && (
        <button type="button" className="enter-canvas" onClick={enter}>
          Go to the app
        </button>
      )}
      <div ref={space} className="canvas" />
    </>
  );
}
