import type { AppState } from "../../generated/protocol";
import { lazy } from "../parts/lazy";
import { isError, isShowing, isWorking, useApp } from "../state/app";

const RepairCard = lazy(async () => (await import("./extras")).RepairCard);

function needsRepair(state: AppState) {
  const { phase, preview, diagnostics } = state.canvas;
  const isBeyondFlect = diagnostics.some((it) => isError(it) && it.kind === "unsupported");
  return (
    (isShowing(state) || (phase === "failed" && !isBeyondFlect)) &&
    !preview &&
    !isWorking(state) &&
    diagnostics.some(isError)
  );
}

/** Offers a repair between turns. During one, the agent already sees the errors. */
export function HealthCard() {
  return <div role="status">{useApp(needsRepair) && <RepairCard />}</div>;
}
