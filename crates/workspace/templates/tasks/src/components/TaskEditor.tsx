import { type SyntheticEvent, useEffect, useRef, useState } from "react";
import { type Day, LAST_DAY } from "../lib/days";
import type { Task } from "../lib/tasks";

type Props = { task: Task; onSave: (title: string, due: Day | null) => void; onClose: () => void };

export function TaskEditor({ task, onSave, onClose }: Props) {
  const [title, setTitle] = useState(task.title);
  const [due, setDue] = useState(task.due ?? "");
  const titleBox = useRef<HTMLInputElement>(null);

  useEffect(() => titleBox.current?.focus(), []);

  function save(event: SyntheticEvent, day: Day | null) {
    event.preventDefault();
    onSave(title.trim() || task.title, day);
    onClose();
  }

  return (
    <form
      aria-label="Edit task"
      onSubmit={(event) => save(event, due || null)}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
      className="flex flex-wrap items-center gap-2 rounded-2xl border bg-card p-3 text-sm shadow-sm"
    >
      <input
        ref={titleBox}
        aria-label="Task title"
        value={title}
        onChange={(event) => setTitle(event.target.value)}
        className="h-9 w-full rounded-lg border px-2.5 text-base -outline-offset-1"
      />
      <input
        type="date"
        aria-label="Task date"
        max={LAST_DAY}
        value={due}
        onChange={(event) => setDue(event.target.value)}
        className="h-9 rounded-lg bg-muted px-2.5"
      />
      <button
        type="button"
        hidden={task.due === null}
        onClick={(event) => save(event, null)}
        className="h-9 rounded-lg px-3 text-muted-foreground hover:bg-muted"
      >
        Move to Someday
      </button>
      <div className="ml-auto flex gap-2">
        <button type="button" onClick={onClose} className="h-9 rounded-lg px-3 font-medium hover:bg-muted">
          Cancel
        </button>
        <button
          type="submit"
          className="h-9 rounded-lg bg-primary px-4 font-semibold text-primary-foreground hover:bg-primary/90"
        >
          Save
        </button>
      </div>
    </form>
  );
}
