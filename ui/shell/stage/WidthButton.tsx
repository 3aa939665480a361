import { IconButton } from "../parts/Button";
import { lazy } from "../parts/lazy";
import { usePopup } from "../parts/popup";
import { isShowing, useApp } from "../state/app";
import { useStore } from "../state/store";
import { canvasWidth } from "./widths";

const WidthMenu = lazy(async () => (await import("../rail/popups")).WidthMenu);

export function WidthButton() {
  const { name, icon } = useStore(canvasWidth);
  const showing = useApp(isShowing);
  const { open, popup, buttonProps } = usePopup();
  return (
    <div className="popup-owner width-button">
      <IconButton icon={icon} label={`Width: ${name}`} aria-haspopup="menu" disabled={!showing} {...buttonProps} />
      {open && <WidthMenu popup={popup} />}
    </div>
  );
}
