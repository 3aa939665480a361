import { useState } from "react";
import type { Problem } from "../../generated/protocol";
import { problemOf } from "../host/transport";

/** Runs a form's command and keeps its failure, to be shown in place. */
export function useSubmission() {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);

  async function submit(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setProblem(null);
    await action().catch((error) => setProblem(problemOf(error)));
    setBusy(false);
  }
  return { busy, problem, submit };
}

export function FormProblem({ problem }: { problem: Problem | null }) {
  if (!problem) return null;
  return (
    <p className="form-problem" role="alert">
      {problem.message} <span>{problem.help}</span>
    </p>
  );
}
