import { Check, Pencil, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Day } from "../lib/days";
import type { Task } from "../lib/tasks";
import { TaskEditor } from "./TaskEditor";

type Props = {
  task: Task;
  note: string | null;
  onToggle: () => void;
  onEdit: (title: string, due: Day | null) => void;
  onDelete: () => void;
};

export function TaskRow({ task, note, onToggle, onEdit, onDelete }: Props) {
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);

  function closeEditor() {
    // The button has to be back on the page before it can take the focus.
    flushSync(() => setEditing(false));
    editButton.current?.focus();
  }

  if (isEditing) {
    return (
      <li className="-mx-2 py-1">
        <TaskEditor task={task} onSave={onEdit} onClose={closeEditor} />
      </li>
    );
  }

  return (
    <li className="group -mx-2 flex items-start gap-3 rounded-xl py-1.5 pr-1.5 pl-2 hover:bg-muted">
      <span className="relative mt-1 grid size-6 shrink-0 place-items-center">
        <input
          type="checkbox"
          aria-label={task.title}
          checked={task.doneOn !== null}
          onChange={onToggle}
          className="peer size-5.5 appearance-none rounded-full border-[1.5px] border-input transition-colors checked:border-primary checked:bg-primary hover:border-primary"
        />
        <Check
          size={13}
          strokeWidth={3}
          className="pointer-events-none absolute scale-0 text-primary-foreground transition-transform peer-checked:scale-100"
        />
      </span>
      <div className="min-w-0 flex-1 py-1">
        <p className={`wrap-anywhere ${task.doneOn ? "text-muted-foreground line-through" : ""}`}>{task.title}</p>
        {note && <p className="text-xs text-muted-foreground">{note}</p>}
      </div>
      <div className="flex text-muted-foreground group-focus-within:opacity-100! group-hover:opacity-100! pointer-fine:opacity-0">
        <button
          ref={editButton}
          type="button"
          aria-label={`Edit ${task.title}`}
          title="Edit"
          onClick={() => setEditing(true)}
          className="grid size-8 place-items-center rounded-lg hover:bg-card hover:text-foreground"
        >
          <Pencil size={15} />
        </button>
        <button
          type="button"
          aria-label={`Delete ${task.title}`}
          title="Delete"
          onClick={onDelete}
          className="grid size-8 place-items-center rounded-lg hover:bg-card hover:text-destructive"
        >
          <Trash2 size={15} />
        </button>
      </div>
    </li>
  );
}
