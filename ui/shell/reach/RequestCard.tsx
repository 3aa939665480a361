import { Globe, KeyRound } from "lucide-react";
import { useEffect, useState } from "react";
import type { PermissionRequest, Span } from "../../generated/protocol";
import { send } from "../host/transport";
import { Button } from "../parts/Button";
import { Card } from "../parts/Card";
import { attempt } from "../state/notices";
import { ASKERS, describeScope, SPANS } from "./words";

/** The app decides when a question appears, so a click that was meant for the one before must not answer it. */
const READING_MS = 500;

export function RequestCard({ request, more }: { request: PermissionRequest; more: number }) {
  const { id, scope, asker, title } = request.permission;
  const [isReady, setReady] = useState(false);
  const decide = (span?: Span) => attempt(send("permission.decide", { id, span }));

  useEffect(() => {
    const timer = setTimeout(() => setReady(true), READING_MS);
    return () => clearTimeout(timer);
  }, []);

  return (
    <Card
      icon={scope.kind === "origin" ? Globe : KeyRound}
      tone="accent"
      title={`${ASKERS[asker]} wants to ${describeScope(scope)}`}
    >
      {title && (
        <p>
          {title} {scope.kind !== "origin" && <span className="path">{scope.name}</span>}
        </p>
      )}
      {request.detail && request.detail !== "{}" && <p className="path request-detail">{request.detail}</p>}
      <div className="actions">
        {request.spans.map((span) => (
          <Button key={span} disabled={!isReady} onClick={() => decide(span)}>
            {SPANS[span]}
          </Button>
        ))}
        <Button tone="quiet" disabled={!isReady} onClick={() => decide()}>
          Deny
        </Button>
      </div>
      {more > 0 && <p className="hint card-note">{more} more to answer</p>}
    </Card>
  );
}
