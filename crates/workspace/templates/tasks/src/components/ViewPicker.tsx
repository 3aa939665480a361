import { CalendarDays, CheckCheck, Sun } from "lucide-react";
import type { View } from "../lib/tasks";

const VIEWS = [
  { name: "Today", Icon: Sun },
  { name: "Upcoming", Icon: CalendarDays },
  { name: "Done", Icon: CheckCheck },
] as const;

type Props = { current: View; countIn: (view: View) => number; onPick: (view: View) => void };

export function ViewPicker({ current, countIn, onPick }: Props) {
  return (
    <nav
      aria-label="Lists"
      className="flex gap-1 self-start rounded-xl max-md:bg-muted max-md:p-1 md:sticky md:top-16 md:flex-col"
    >
      {VIEWS.map(({ name, Icon }) => (
        <button
          key={name}
          type="button"
          aria-label={name}
          aria-current={name === current ? "page" : undefined}
          onClick={() => onPick(name)}
          className={`flex h-9 flex-auto items-center justify-center gap-2 rounded-lg px-3 text-sm font-medium md:gap-2.5 ${
            name === current ? "bg-card max-md:shadow-xs md:bg-accent" : "text-muted-foreground hover:text-foreground"
          }`}
        >
          <Icon size={17} className={`max-sm:hidden ${name === current ? "text-primary" : ""}`} />
          {name}
          <span className="font-normal text-muted-foreground tabular-nums max-md:empty:hidden md:ml-auto">
            {countIn(name) || null}
          </span>
        </button>
      ))}
    </nav>
  );
}
