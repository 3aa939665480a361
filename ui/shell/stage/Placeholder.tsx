import { AppWindow, LoaderCircle, TriangleAlert } from "lucide-react";
import { reloadApp } from "../apps/actions";
import { Button } from "../parts/Button";
import { DiagnosticList } from "../parts/DiagnosticList";
import { lazy } from "../parts/lazy";
import { isWorking, useApp } from "../state/app";

const SafeMode = lazy(async () => (await import("../rail/extras")).SafeMode);

/** Stands in for the app while there is none to show. */
export function Placeholder() {
  const { phase, diagnostics, preview } = useApp((state) => state.canvas);
  const working = useApp(isWorking);

  if (phase === "safe") return <SafeMode />;
  if (phase === "loading") {
    return (
      <div className="placeholder delayed">
        <LoaderCircle className="spinning" />
        <p>Opening the app…</p>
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
