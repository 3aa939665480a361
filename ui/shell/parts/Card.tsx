import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type Props = {
  icon: LucideIcon;
  tone?: "neutral" | "accent" | "warning" | "danger";
  title: string;
  /** One button, beside the text. */
  action?: ReactNode;
  children?: ReactNode;
};

export function Card({ icon: Icon, tone = "neutral", title, action, children }: Props) {
  return (
    <div className="card" data-tone={tone}>
      <Icon />
      <div className="card-text">
        <p className="card-title">{title}</p>
        {children}
      </div>
      {action}
    </div>
  );
}
