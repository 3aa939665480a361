import { useState } from "react";
import type { WorkspaceSummary } from "../../generated/protocol";
import { send } from "../host/transport";
import { Button } from "../parts/Button";
import { focusPane, Pane } from "../rail/Pane";
import { useApp } from "../state/app";
import { attempt, mention } from "../state/notices";

export function TrashPane() {
  const trash = useApp((state) => state.trash);
  return (
    <Pane title="Trash">
      {trash.length === 0 && <p className="nothing">The Trash is empty.</p>}
      <ul className="rows">
        {trash.map((workspace) => (
          <TrashedApp key={workspace.id} workspace={workspace} />
        ))}
      </ul>
    </Pane>
  );
}

function TrashedApp({ workspace: { id, name, inPlace } }: { workspace: WorkspaceSummary }) {
  const [confirming, setConfirming] = useState(false);

  async function takeOut(command: "workspace.recover" | "workspace.purge", outcome: string) {
    focusPane();
    if (await attempt(send(command, { id }))) mention(outcome);
  }

  // The button that asks stays mounted and becomes Cancel, so a double press deletes nothing.
  return (
    <li className="trashed">
      <strong className="clipped">{name}</strong>
      {confirming && (
        <p role="alert">
          {inPlace
            ? "Its history, data and conversations will be gone. The folder stays on disk."
            : "Its files, history, data and conversations will be gone. There is no way back."}
        </p>
      )}
      <div className="actions">
        {confirming ? (
          <Button key="purge" tone="danger" onClick={() => takeOut("workspace.purge", `Deleted “${name}” for good.`)}>
            Delete for good
          </Button>
        ) : (
          <Button key="recover" onClick={() => takeOut("workspace.recover", `Recovered “${name}”.`)}>
            Recover
          </Button>
        )}
        <Button onClick={() => setConfirming(!confirming)}>{confirming ? "Cancel" : "Delete for good…"}</Button>
      </div>
    </li>
  );
}
