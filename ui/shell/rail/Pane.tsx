import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { IconButton } from "../parts/Button";
import { closePane } from "../state/layout";

/** Keeps the keyboard's place when the control that held the focus is about to go. */
export const focusPane = () => document.querySelector<HTMLElement>(".pane")?.focus();

/** The frame around every pane. It takes the focus, or gives it to a form's first field. */
export function Pane({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  const frame = useRef<HTMLElement>(null);

  useEffect(() => {
    const field = frame.current?.querySelector<HTMLInputElement>(".pane-body > form input");
    (field ?? frame.current)?.focus();
    field?.select();
  }, []);

  return (
    <section ref={frame} className="pane" aria-label={title} tabIndex={-1}>
      <div className="pane-header">
        <h2>{title}</h2>
        {tools}
        <IconButton icon={X} label="Close" onClick={closePane} />
      </div>
      <div className="pane-body">{children}</div>
    </section>
  );
}
