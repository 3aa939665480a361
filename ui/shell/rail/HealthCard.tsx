import { TriangleAlert } from "lucide-react";
import type { CanvasState, Diagnostic } from "../../generated/protocol";
import { Button } from "../parts/Button";
import { Card } from "../parts/Card";
import { DiagnosticList } from "../parts/DiagnosticList";
import { Disclosure } from "../parts/Disclosure";
import { isWorking, useApp } from "../state/app";
import { sendPrepared } from "../state/draft";

// The errors themselves are the app's words, so the agent reads them as diagnostics and not as the person's request.
const FIX_REQUEST = "The app has a problem. Find the cause and fix it.";

const isError = (diagnostic: Diagnostic) => diagnostic.severity === "error";

function describe({ phase, diagnostics }: CanvasState): { title: string; note?: string } | null {
  const title = "The latest change has an error";
  if (phase === "lastGood") return { title, note: "The last working version is showing." };
  if (phase === "broken" || phase === "failed") return { title, note: "There is no earlier working version to show." };
  if (phase !== "live" || diagnostics.length === 0) return null;
  return { title: diagnostics.some(isError) ? "The app ran into an error" : "The app has a warning" };
}

/** Offers a repair between turns. During one, the agent already sees the errors. */
export function HealthCard() {
  const canvas = useApp((state) => state.canvas);
  const working = useApp(isWorking);
  const health = describe(canvas);
  const shown = health && !working && !canvas.preview;

  return (
    <div role="status">
      {shown && (
        <Card
          icon={TriangleAlert}
          tone="warning"
          title={health.title}
          action={<Button onClick={() => sendPrepared(FIX_REQUEST)}>Fix</Button>}
        >
          {health.note && <p>{health.note}</p>}
          {canvas.diagnostics.length > 0 && (
            <Disclosure summary="Details">
              <DiagnosticList diagnostics={canvas.diagnostics} />
            </Disclosure>
          )}
        </Card>
      )}
    </div>
  );
}
