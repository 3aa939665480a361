import { TriangleAlert } from "lucide-react";
import type { CanvasState, DiagnosticKind } from "../../generated/protocol";
import { Button } from "../parts/Button";
import { Card } from "../parts/Card";
import { DiagnosticList } from "../parts/DiagnosticList";
import { Disclosure } from "../parts/Disclosure";
import { isError, useApp } from "../state/app";
import { sendPrepared } from "../state/draft";

// The errors themselves are the app's words, so the agent reads them as diagnostics and not as the person's request.
const FIX_REQUEST = "The app has a problem. Find the cause and fix it.";

/** Gravest first, because one fault tends to bring lesser ones with it. */
const TITLES: Record<DiagnosticKind, string> = {
  hang: "The app stopped responding",
  compile: "The app’s code has a mistake",
  link: "A part of the app is missing",
  package: "A package could not be had",
  unsupported: "Flect does not run a part of this app",
  exception: "The app ran into an error",
  blank: "The app is showing nothing",
  rejection: "The app could not finish something",
  resource: "The app could not load something",
  permission: "The app was not allowed to do something",
  console: "The app reported an error",
  test: "One of the app’s tests failed",
  type: "The app’s code has a mistake",
  health: "A part of the app is hard to use",
};

function describe({ phase, diagnostics }: CanvasState): { title: string; note?: string } {
  if (phase === "live") {
    const kinds = new Set<string>(diagnostics.filter(isError).map(({ kind }) => kind));
    const [, title = TITLES.exception] = Object.entries(TITLES).find(([kind]) => kinds.has(kind)) ?? [];
    return { title };
  }
  const hung = diagnostics.some(({ kind }) => kind === "hang");
  return {
    title: hung ? TITLES.hang : "The latest change has an error",
    note:
      phase === "lastGood" ? "The last working version is showing." : "There is no earlier working version to show.",
  };
}

export function RepairCard() {
  const canvas = useApp((state) => state.canvas);
  const { title, note } = describe(canvas);
  return (
    <Card
      icon={TriangleAlert}
      tone="warning"
      title={title}
      action={<Button onClick={() => sendPrepared(FIX_REQUEST)}>Fix</Button>}
    >
      {note && <p>{note}</p>}
      <Disclosure summary="Details">
        <DiagnosticList diagnostics={canvas.diagnostics} />
      </Disclosure>
    </Card>
  );
}
