import { SquareDashedMousePointer, X } from "lucide-react";
import type { Element } from "../../generated/protocol";
import { Button, IconButton } from "../parts/Button";
import { useApp } from "../state/app";
import { useStore } from "../state/store";
import { editText, removeElement } from "./actions";
import { canPoint, pointing } from "./state";

export function ElementChip({ element }: { element: Element }) {
  const possible = useApp(canPoint);
  const waiting = useStore(pointing) !== null;
  return (
    <div className="chip">
      <SquareDashedMousePointer role="img" aria-label="Element:" />
      <bdi className="clipped" title={element.label}>
        {element.label}
      </bdi>
      {element.textIsStatic && (
        <Button tone="quiet" className="edit-text" disabled={!possible || waiting} onClick={() => editText(element)}>
          Edit text
        </Button>
      )}
      <IconButton icon={X} label="Remove element" onClick={removeElement} />
    </div>
  );
}
