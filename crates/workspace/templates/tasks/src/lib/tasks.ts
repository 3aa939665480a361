import { type Day, describeDay, LAST_DAY } from "./days";

export type Task = { id: string; title: string; due: Day | null; doneOn: Day | null; createdAt: number };
export type View = "Today" | "Upcoming" | "Done";

export function viewOf({ due, doneOn }: Pick<Task, "due" | "doneOn">, today: Day): View {
  if (doneOn) return "Done";
  return due && due <= today ? "Today" : "Upcoming";
}

export function isOverdue(task: Task, today: Day) {
  return task.due !== null && task.due < today;
}

/** Sorts a view's tasks under headings: the soonest first, or in Done the latest first. */
export function groupTasks(tasks: Task[], view: View, today: Day): [heading: string, tasks: Task[]][] {
  const dayOf = (task: Task) => (view === "Done" ? (task.doneOn ?? today) : task.due);
  const headingOf = (task: Task) => {
    if (view === "Today") return isOverdue(task, today) ? "Overdue" : "Due today";
    const day = dayOf(task);
    return day ? describeDay(day, today) : "Someday";
  };
  const sorted = tasks.toSorted(
    (a, b) => (dayOf(a) ?? LAST_DAY).localeCompare(dayOf(b) ?? LAST_DAY) || a.createdAt - b.createdAt,
  );
  const groups = new Map<string, Task[]>();
  for (const task of view === "Done" ? sorted.reverse() : sorted) {
    const heading = headingOf(task);
    groups.set(heading, [...(groups.get(heading) ?? []), task]);
  }
  return [...groups];
}
