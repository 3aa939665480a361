import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type ButtonProps = ComponentProps<"button"> & { tone?: "plain" | "primary" | "quiet" | "danger" };

/** A disabled button stays focusable, so the keyboard keeps its place when a press disables it. */
export function Button({ tone = "plain", className = "", disabled, onClick, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${tone} ${className}`}
      aria-disabled={disabled || undefined}
      onClick={disabled ? (event) => event.preventDefault() : onClick}
      {...props}
    />
  );
}

export function IconButton({
  icon: Icon,
  label,
  className = "",
  ...props
}: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <Button tone="quiet" className={`icon ${className}`} aria-label={label} title={label} {...props}>
      <Icon />
    </Button>
  );
}
