import * as Menu from "@radix-ui/react-dropdown-menu";
import { Check } from "lucide-react";
import { send } from "../host/transport";
import { contentProps, type Popup } from "../parts/popup";
import { attempt, mention } from "../state/notices";
import { useWidth, WIDTHS, type Width } from "./widths";

export function WidthMenu({ popup }: { popup: Popup }) {
  const current = useWidth();

  function choose(width: Width) {
    popup.close();
    attempt(send("canvas.setWidth", { width: width.id }));
    // The window's canvas can be neither scrolled nor clipped, so it never grows past its room.
    const room = document.querySelector(".canvas-area")?.clientWidth;
    if (room && width.pixels && room < width.pixels) {
      mention(`Only ${room} of ${width.pixels} px fit. Widen the window or hide the sidebar.`);
    }
  }

  return (
    <Menu.Root open modal={false} onOpenChange={popup.dismiss}>
      <Menu.Trigger className="popup-anchor" aria-label="Width" aria-hidden tabIndex={-1} />
      <Menu.Content className="popup menu width-menu" side="top" loop {...contentProps(popup)}>
        <Menu.RadioGroup value={current.name}>
          {Object.values(WIDTHS).map((width) => (
            <Menu.RadioItem
              key={width.name}
              className="item"
              value={width.name}
              aria-label={width.name}
              onSelect={() => choose(width)}
            >
              <Check className="tick" />
              {width.name} {width.pixels && <span className="aside">{width.pixels} px</span>}
            </Menu.RadioItem>
          ))}
        </Menu.RadioGroup>
      </Menu.Content>
    </Menu.Root>
  );
}
