import { Pane } from "../rail/Pane";
import { ControlSection } from "./ControlSection";
import { LogSection } from "./LogSection";
import { SetupSection } from "./SetupSection";

export function DiagnosticsPane() {
  return (
    <Pane title="Diagnostics">
      <ControlSection />
      <SetupSection />
      <LogSection />
    </Pane>
  );
}
