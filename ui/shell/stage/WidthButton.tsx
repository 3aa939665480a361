import { IconButton } from "../parts/Button";
import { lazy } from "../parts/lazy";
import { usePopup } from "../parts/popup";
import { isShowing, useApp } from "../state/app";
import { useWidth } from "./widths";

const WidthMenu = lazy(async () => (await import("../rail/popups")).WidthMenu);

export function WidthButton() {
  const { name, icon } = useWidth();
  const showing = useApp(isShowing);
  const { open, popup, buttonProps } = usePopup();
  return (
    <div className="popup-owner width-button">
      <IconButton icon={icon} label={`Width: ${name}`} aria-haspopup="menu" disabled={!showing} {...buttonProps} />
      {open && <WidthMenu popup={popup} />}
    </div>
  );
}
