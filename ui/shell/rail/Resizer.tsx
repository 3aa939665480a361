import { type KeyboardEvent, type PointerEvent, useState } from "react";
import { MAX_RAIL_WIDTH, MIN_RAIL_WIDTH, rail, saveRail } from "../state/layout";
import { useStore } from "../state/store";

const KEY_STEP = 20;

const withinLimits = (width: number) => Math.round(Math.min(Math.max(width, MIN_RAIL_WIDTH), MAX_RAIL_WIDTH));

export function Resizer() {
  const width = useStore(rail, (current) => current.width);
  /** The pointer's position plus the width, which stays the same through a drag. */
  const [grip, setGrip] = useState<number | null>(null);

  function startDrag(event: PointerEvent) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setGrip(event.clientX + width);
  }

  function drag(event: PointerEvent) {
    if (grip !== null) rail.set({ ...rail.get(), width: withinLimits(grip - event.clientX) });
  }

  function endDrag() {
    setGrip(null);
    saveRail({ width });
  }

  function resizeByKey(event: KeyboardEvent) {
    const widths: Record<string, number> = {
      ArrowLeft: width + KEY_STEP,
      ArrowRight: width - KEY_STEP,
      Home: MIN_RAIL_WIDTH,
      End: MAX_RAIL_WIDTH,
    };
    const wanted = widths[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    saveRail({ width: withinLimits(wanted) });
  }

  return (
    <hr
      className="resizer"
      tabIndex={0}
      aria-label="Sidebar width"
      aria-orientation="vertical"
      aria-valuemin={MIN_RAIL_WIDTH}
      aria-valuemax={MAX_RAIL_WIDTH}
      aria-valuenow={width}
      aria-valuetext={`${width} pixels`}
      data-dragging={grip !== null || undefined}
      onPointerDown={startDrag}
      onPointerMove={drag}
      onLostPointerCapture={endDrag}
      onKeyDown={resizeByKey}
      // For a pointer that cannot drag.
      onDoubleClick={() => saveRail({ width: width === MAX_RAIL_WIDTH ? MIN_RAIL_WIDTH : MAX_RAIL_WIDTH })}
    />
  );
}
