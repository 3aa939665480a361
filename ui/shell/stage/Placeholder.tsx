import { AppWindow, LoaderCircle, TriangleAlert } from "lucide-react";
import { reloadApp } from "../apps/actions";
import { Button } from "../parts/Button";
import { DiagnosticList } from "../parts/DiagnosticList";
import { lazy } from "../parts/lazy";
import { describeFetching } from "../project/state";
import { isError, isWorking, useApp } from "../state/app";

const SafeMode = lazy(async () => (await import("../rail/extras")).SafeMode);

/** Stands in for the app while there is none to show. */
export function Placeholder() {
  const { phase, diagnostics, preview } = useApp((state) => state.canvas);
  const working = useApp(isWorking);
  const fetching = useApp(describeFetching);
  const unsupported = diagnostics.find((it) => isError(it) && it.kind === "unsupported");

  if (phase === "safe") return <SafeMode />;
  if (phase === "loading") {
    return (
      <div className="placeholder delayed">
        <LoaderCircle className="spinning" />
        <p>{fetching ?? "Opening the app"}…</p>
      </div>
    );
  }
  if (phase === "failed" && unsupported) {
    return (
      <div className="placeholder">
        <AppWindow />
        <h2>Flect does not run this project yet</h2>
        <p>{unsupported.message}</p>
      </div>
    );
  }
  if (phase === "failed") {
    return (
      <div className="placeholder">
        <TriangleAlert />
        <h2>{preview ? "This version cannot start" : "The app cannot start"}</h2>
        <DiagnosticList diagnostics={diagnostics} />
        <Button onClick={reloadApp}>Reload app</Button>
      </div>
    );
  }
  return (
    <div className="placeholder">
      <AppWindow className={working ? "breathing" : undefined} />
      <p>{working ? "Your app will appear here as it is built." : "There is no app here yet."}</p>
    </div>
  );
}
