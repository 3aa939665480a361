import { CircleAlert, CircleStop } from "lucide-react";
import type { Problem } from "../../generated/protocol";
import { send } from "../host/transport";
import { Button } from "../parts/Button";
import { Card } from "../parts/Card";
import { isWorking, useApp } from "../state/app";
import { focusMessage, openPane } from "../state/layout";
import { attempt } from "../state/notices";

export function Failure({ problem, last }: { problem: Problem; last: boolean }) {
  const canRetry = useApp((state) => last && !isWorking(state));

  if (problem.code === "cancelled") {
    return (
      <div className="activity">
        <p className="summary">
          <CircleStop /> Stopped
        </p>
      </div>
    );
  }
  return (
    <Card icon={CircleAlert} tone="danger" title={problem.message}>
      <p>{problem.help}</p>
      {canRetry && (
        <div className="actions">
          {problem.code === "unauthorized" && (
            <Button onClick={(event) => openPane("settings", event.currentTarget)}>Open Settings</Button>
          )}
          <Button onClick={() => attempt(send("conversation.retry", {}).then(focusMessage))}>Try again</Button>
        </div>
      )}
    </Card>
  );
}
