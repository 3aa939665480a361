import { SquareDashedMousePointer, TextCursor } from "lucide-react";
import { useEffect } from "react";
import { Card } from "../parts/Card";
import { useApp } from "../state/app";
import { useStore } from "../state/store";
import { cancelPointing, canPoint, pointing } from "./state";

function cancelOnEscape(event: KeyboardEvent) {
  if (event.key !== "Escape" || event.defaultPrevented || event.isComposing) return;
  event.preventDefault();
  cancelPointing();
}

/** Mounted for as long as the canvas waits. */
export function PointingHint() {
  const editing = useStore(pointing) === "editText";
  const workspace = useApp((state) => state.workspace.id);
  // Saving a text may start the app again, which must not cancel the save.
  const possible = useApp(canPoint) || editing;

  useEffect(() => {
    // On the body, which a key reaches after a menu has had its turn and before a pane has.
    document.body.addEventListener("keydown", cancelOnEscape);
    return () => document.body.removeEventListener("keydown", cancelOnEscape);
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a change in either leaves nothing to point at
  useEffect(() => cancelPointing, [workspace, possible]);

  return editing ? (
    <Card icon={TextCursor} tone="accent" title="Type the new text in the app">
      <p>Enter saves. Escape cancels.</p>
    </Card>
  ) : (
    <Card icon={SquareDashedMousePointer} tone="accent" title="Choose an element in the app">
      <p>Click it, or use the arrow keys and Enter.</p>
      <p>Escape cancels.</p>
    </Card>
  );
}
