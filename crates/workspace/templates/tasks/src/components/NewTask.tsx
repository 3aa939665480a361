import { type SyntheticEvent, useRef, useState } from "react";
import { type Day, LAST_DAY } from "../lib/days";

type Props = { suggestedDue: Day; onAdd: (title: string, due: Day | null) => void };

export function NewTask({ suggestedDue, onAdd }: Props) {
  const [title, setTitle] = useState("");
  // Null follows the suggestion; empty means that the date was cleared.
  const [chosenDue, setChosenDue] = useState<Day | null>(null);
  const titleBox = useRef<HTMLInputElement>(null);
  const due = chosenDue ?? suggestedDue;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    titleBox.current?.focus();
    if (!title.trim()) return;
    onAdd(title.trim(), due || null);
    setTitle("");
    setChosenDue(null);
  }

  return (
    <form
      onSubmit={submit}
      className="flex flex-wrap items-center justify-between gap-2 rounded-2xl border bg-card p-2 shadow-xs has-[[name=title]:focus]:border-ring has-[[name=title]:focus]:ring-1 has-[[name=title]:focus]:ring-ring"
    >
      <input
        ref={titleBox}
        name="title"
        aria-label="New task"
        placeholder="What needs doing?"
        autoComplete="off"
        value={title}
        onChange={(event) => setTitle(event.target.value)}
        className="h-9 min-w-0 grow basis-full px-2.5 outline-none sm:basis-0"
      />
      <input
        type="date"
        aria-label="Due date"
        max={LAST_DAY}
        value={due}
        onChange={(event) => setChosenDue(event.target.value)}
        className="h-9 rounded-lg bg-muted px-2.5 text-sm text-muted-foreground"
      />
      <button
        type="submit"
        className="h-9 rounded-lg bg-primary px-4 text-sm font-semibold text-primary-foreground hover:bg-primary/90"
      >
        Add
      </button>
    </form>
  );
}
