import { ChevronDown } from "lucide-react";
import type { AppState } from "../../generated/protocol";
import { Button } from "../parts/Button";
import { lazy } from "../parts/lazy";
import { usePopup } from "../parts/popup";
import { useApp } from "../state/app";

const ModelPicker = lazy(async () => (await import("../rail/popups")).ModelPicker);

function describe({ model }: AppState) {
  if (!model.active) return model.searching ? "Looking for models…" : "No model";
  return model.auto ? `Auto · ${model.active.label}` : model.active.label;
}

export function ModelButton() {
  const label = useApp(describe);
  const { open, popup, buttonProps } = usePopup();
  return (
    <div className="popup-owner">
      <Button tone="quiet" aria-label={`Model: ${label}`} aria-haspopup="dialog" {...buttonProps}>
        <span className="clipped">{label}</span>
        <ChevronDown className="chevron" />
      </Button>
      {open && <ModelPicker popup={popup} />}
    </div>
  );
}
