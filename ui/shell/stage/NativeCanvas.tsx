import { useEffect, useRef } from "react";
import { type Bounds, placeCanvas } from "../host/native";
import { report } from "../state/notices";
import { focusCanvas } from "./focus";

function place(bounds: Bounds | null) {
  placeCanvas(bounds).catch(report);
}

/** The canvas in the window: a webview of its own, laid over the space that this element keeps for it. */
export function NativeCanvas({ placed }: { placed: boolean }) {
  const space = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const element = space.current;
    if (!placed || !element) return place(null);
    const observer = new ResizeObserver(() => {
      const { x, y, width, height } = element.getBoundingClientRect();
      // Centring can land on half a pixel, where the webview would cover its hairline.
      place({ x: Math.round(x), y, width, height });
    });
    // A narrow canvas moves without changing size, but only when the area around it does change.
    for (const box of [element, element.closest(".canvas-area")]) if (box) observer.observe(box);
    return () => observer.disconnect();
  }, [placed]);

  return (
    <>
      {placed && (
        <button type="button" className="enter-canvas" onClick={focusCanvas}>
          Go to the app
        </button>
      )}
      <div ref={space} className="canvas" />
    </>
  );
}
