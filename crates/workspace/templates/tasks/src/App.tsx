import { useRef, useState } from "react";
import { EmptyView } from "./components/EmptyView";
import { NewTask } from "./components/NewTask";
import { ProgressRing } from "./components/ProgressRing";
import { TaskRow } from "./components/TaskRow";
import { UndoBar } from "./components/UndoBar";
import { ViewPicker } from "./components/ViewPicker";
import { addDays, type Day, describeDay, formatDay, useToday } from "./lib/days";
import { useStored } from "./lib/storage";
import { groupTasks, isOverdue, type Task, type View, viewOf } from "./lib/tasks";

export default function App() {
  const today = useToday();
  const [tasks, setTasks] = useStored<Task[]>("tasks", []);
  const [view, setView] = useState<View>("Today");
  const [deleted, setDeleted] = useState<Task[]>([]);
  // A ticked task stays in place until the view changes, so that a slip is one click to put right.
  const [lingering, setLingering] = useState<string[]>([]);
  const pageHeading = useRef<HTMLHeadingElement>(null);

  const countIn = (name: View) => tasks.filter((task) => viewOf(task, today) === name).length;
  const shown = tasks.filter((task) => viewOf(task, today) === view || lingering.includes(task.id));
  const groups = groupTasks(shown, view, today);
  const doneToday = tasks.filter((task) => task.doneOn === today).length;
  const lastDeleted = deleted.at(-1);

  function show(next: View) {
    if (next === view) return;
    setView(next);
    setLingering([]);
  }

  function add(task: Task) {
    setTasks((all) => [...all, task]);
    show(viewOf(task, today));
  }

  function update(task: Task, changes: Partial<Task>) {
    setTasks((all) => all.map((other) => (other.id === task.id ? { ...other, ...changes } : other)));
  }

  function toggle(task: Task) {
    update(task, { doneOn: task.doneOn ? null : today });
    setLingering([...lingering, task.id]);
  }

  function edit(task: Task, title: string, due: Day | null) {
    update(task, { title, due });
    if (due === task.due) return;
    setLingering(lingering.filter((id) => id !== task.id));
    // The row may move to another list, and its focus would go with it.
    pageHeading.current?.focus({ preventScroll: true });
  }

  function remove(task: Task) {
    setTasks((all) => all.filter((other) => other.id !== task.id));
    setDeleted([...deleted, task]);
  }

  function keepUndoable(remaining: Task[]) {
    setDeleted(remaining);
    pageHeading.current?.focus({ preventScroll: true });
  }

  const subtitles: Record<View, string> = {
    Today: formatDay(today, { weekday: "long", day: "numeric", month: "long" }),
    Upcoming: "Tomorrow and beyond",
    Done: "What you have finished",
  };

  return (
    <div className="mx-auto grid max-w-4xl grid-cols-1 gap-x-12 gap-y-7 px-4 pt-4 pb-28 sm:px-8 md:grid-cols-[11rem_minmax(0,1fr)] md:pt-16">
      <ViewPicker current={view} countIn={countIn} onPick={show} />
      <main>
        <header className="mb-6 flex items-center justify-between gap-4">
          <div>
            <h1 ref={pageHeading} tabIndex={-1} className="text-4xl font-bold tracking-tight outline-none">
              {view}
            </h1>
            <p className="mt-1.5 text-muted-foreground">{subtitles[view]}</p>
          </div>
          {view === "Today" && <ProgressRing done={doneToday} total={doneToday + countIn("Today")} />}
        </header>

        <NewTask
          suggestedDue={view === "Upcoming" ? addDays(today, 1) : today}
          onAdd={(title, due) => add({ id: crypto.randomUUID(), title, due, doneOn: null, createdAt: Date.now() })}
        />

        {groups.length === 0 && <EmptyView view={view} hasFinishedToday={doneToday > 0} />}
        {groups.map(([heading, group]) => (
          <section key={heading} className="mt-8">
            <h2
              className={`border-b pb-2 text-sm font-semibold ${heading === "Overdue" ? "text-destructive" : "text-primary"}`}
            >
              {heading}
            </h2>
            <ul className="mt-1.5">
              {group.map((task) => (
                <TaskRow
                  key={task.id}
                  task={task}
                  note={view === "Today" && task.due && isOverdue(task, today) ? describeDay(task.due, today) : null}
                  onToggle={() => toggle(task)}
                  onEdit={(title, due) => edit(task, title, due)}
                  onDelete={() => remove(task)}
                />
              ))}
            </ul>
          </section>
        ))}
      </main>

      {lastDeleted && (
        <UndoBar
          key={lastDeleted.id}
          name={lastDeleted.title}
          onUndo={() => {
            add(lastDeleted);
            keepUndoable(deleted.slice(0, -1));
          }}
          onDismiss={() => keepUndoable([])}
        />
      )}
    </div>
  );
}
