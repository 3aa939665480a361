import { ChevronDown } from "lucide-react";
import type { KeyboardEvent } from "react";
import { Button } from "../parts/Button";
import { lazy } from "../parts/lazy";
import { usePopup } from "../parts/popup";
import { useApp } from "../state/app";

const AppsMenu = lazy(async () => (await import("../rail/popups")).AppsMenu);

export function AppsButton() {
  const name = useApp((state) => state.workspace.name);
  const { open, popup, buttonProps } = usePopup();

  function openOnArrow(event: KeyboardEvent) {
    if (event.key === "ArrowDown" && !open) buttonProps.onClick();
  }

  return (
    <div className="popup-owner apps-button">
      <Button tone="quiet" aria-label={`Apps: ${name}`} aria-haspopup="menu" onKeyDown={openOnArrow} {...buttonProps}>
        <span className="clipped">{name}</span>
        <ChevronDown className="chevron" />
      </Button>
      {open && <AppsMenu popup={popup} />}
    </div>
  );
}
