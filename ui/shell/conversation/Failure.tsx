import { CircleAlert, CircleStop } from "lucide-react";
import { useState } from "react";
import type { EntryId, Problem } from "../../generated/protocol";
import { send } from "../host/transport";
import { Button } from "../parts/Button";
import { Card } from "../parts/Card";
import { isWorking, useApp } from "../state/app";
import { focusMessage, openPane } from "../state/layout";
import { attempt, mention } from "../state/notices";

export function Failure({ problem, entry, last }: { problem: Problem; entry: EntryId | null; last: boolean }) {
  const canAct = useApp((state) => last && !isWorking(state));
  const [discarded, setDiscarded] = useState(false);

  async function discard(changes: EntryId) {
    setDiscarded(true);
    focusMessage();
    if (await attempt(send("history.undo", { entry: changes }))) mention("Discarded the unfinished changes.");
    else setDiscarded(false);
  }

  const discardButton = canAct && entry !== null && !discarded && (
    <Button title="Undo what was changed for this request" onClick={() => discard(entry)}>
      Discard
    </Button>
  );

  if (problem.code === "cancelled") {
    return (
      <div className="activity stopped">
        <p className="summary">
          <CircleStop /> Stopped
        </p>
        {discardButton}
      </div>
    );
  }
  return (
    <Card icon={CircleAlert} tone="danger" title={problem.message}>
      <p>{problem.help}</p>
      {canAct && (
        <div className="actions">
          {problem.code === "unauthorized" && (
            <Button onClick={(event) => openPane("settings", event.currentTarget)}>Open Settings</Button>
          )}
          <Button onClick={() => attempt(send("conversation.retry", {}).then(focusMessage))}>Try again</Button>
          {discardButton}
        </div>
      )}
    </Card>
  );
}
