import { Check, CircleAlert, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { ActivityStatus, MessageBody } from "../../generated/protocol";
import { DiagnosticList } from "../parts/DiagnosticList";
import { Disclosure } from "../parts/Disclosure";

const ICONS: Record<ActivityStatus, ReactNode> = {
  running: <LoaderCircle className="spinning" role="img" aria-label="In progress:" />,
  done: <Check />,
  failed: <CircleAlert className="failed" role="img" aria-label="Failed:" />,
};

export function Activity({ activity }: { activity: Extract<MessageBody, { type: "activity" }> }) {
  const { label, status, files, diagnostics } = activity;
  const summary = (
    <>
      {ICONS[status]}
      <span>{label}</span>
    </>
  );

  if (files.length === 0 && diagnostics.length === 0) {
    return (
      <div className="activity">
        <p className="summary">{summary}</p>
      </div>
    );
  }
  return (
    <Disclosure className="activity" summary={summary}>
      {files.length > 0 && (
        <ul className="path">
          {[...new Set(files)].map((path) => (
            <li key={path}>{path}</li>
          ))}
        </ul>
      )}
      {diagnostics.length > 0 && <DiagnosticList diagnostics={diagnostics} />}
    </Disclosure>
  );
}
