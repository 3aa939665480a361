import { CalendarDays, CheckCheck, Sun, Sunset } from "lucide-react";
import type { View } from "../lib/tasks";

const MESSAGES = {
  Today: { Icon: Sun, title: "A clear day", hint: "Type a task above and press Enter." },
  Finished: { Icon: Sunset, title: "That’s everything", hint: "The rest of the day is yours." },
  Upcoming: { Icon: CalendarDays, title: "Nothing ahead", hint: "Tasks with a later date, or none, wait here." },
  Done: { Icon: CheckCheck, title: "Nothing finished yet", hint: "Tick a task and it is kept here." },
};

export function EmptyView({ view, hasFinishedToday }: { view: View; hasFinishedToday: boolean }) {
  const { Icon, title, hint } = MESSAGES[view === "Today" && hasFinishedToday ? "Finished" : view];
  return (
    <div className="flex flex-col items-center py-20 text-center">
      <div className="grid size-16 place-items-center rounded-full bg-accent text-primary">
        <Icon size={28} strokeWidth={1.5} />
      </div>
      <h2 className="mt-5 text-lg font-semibold">{title}</h2>
      <p className="mt-1 text-sm text-muted-foreground">{hint}</p>
    </div>
  );
}
