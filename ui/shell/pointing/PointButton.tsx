import { SquareDashedMousePointer } from "lucide-react";
import { IconButton } from "../parts/Button";
import { useApp } from "../state/app";
import { useStore } from "../state/store";
import { canPoint, pointing, togglePointing } from "./state";

export function PointButton() {
  const active = useStore(pointing) !== null;
  const possible = useApp(canPoint);
  return (
    <IconButton
      className="point"
      icon={SquareDashedMousePointer}
      label="Point at an element"
      aria-pressed={active}
      disabled={!possible && !active}
      onClick={togglePointing}
    />
  );
}
