import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

type Props = { summary: ReactNode; className?: string; startOpen?: boolean; children: ReactNode };

/** Detail on request. The children are not mounted until then, so they may fetch what they show. */
export function Disclosure({ summary, className = "", startOpen = false, children }: Props) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div className={`disclosure ${className}`}>
      <button type="button" className="summary" aria-expanded={open} onClick={() => setOpen(!open)}>
        {summary}
        <ChevronRight className="chevron" />
      </button>
      {open && <div className="detail">{children}</div>}
    </div>
  );
}
