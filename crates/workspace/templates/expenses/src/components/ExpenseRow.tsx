import { Pencil, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { categoryOf, type Expense, type ExpenseFields, nameOf } from "../lib/expenses";
import { formatMoney } from "../lib/money";
import { ExpenseForm } from "./ExpenseForm";

type Props = {
  expense: Expense;
  currency: string;
  when: string;
  onEdit: (fields: ExpenseFields) => void;
  onDelete: () => void;
};

export function ExpenseRow({ expense, currency, when, onEdit, onDelete }: Props) {
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);
  const { Icon, color, name: categoryName } = categoryOf(expense);

  function closeEditor() {
    // The button has to be back on the page before it can take the focus.
    flushSync(() => setEditing(false));
    editButton.current?.focus();
  }

  if (isEditing) {
    return (
      <li className="p-5">
        <ExpenseForm
          expense={expense}
          suggestedDay={expense.day}
          onCancel={closeEditor}
          onSave={(fields) => {
            onEdit(fields);
            closeEditor();
          }}
        />
      </li>
    );
  }

  return (
    <li className="flex items-center gap-3 py-3 pr-2 pl-4 sm:pr-3 sm:pl-5">
      <span
        style={{ color }}
        className="grid size-9 shrink-0 place-items-center rounded-lg bg-current/12 max-sm:hidden"
      >
        <Icon size={17} />
      </span>
      <div className="min-w-0 flex-1">
        <p className="text-sm font-medium wrap-anywhere">{nameOf(expense)}</p>
        <p className="text-xs text-muted-foreground">{expense.note ? `${when} · ${categoryName}` : when}</p>
      </div>
      <p className="text-sm font-semibold tabular-nums">{formatMoney(expense.amount, currency)}</p>
      <div className="flex text-muted-foreground">
        <button
          ref={editButton}
          type="button"
          aria-label={`Edit ${nameOf(expense)}`}
          title="Edit"
          onClick={() => setEditing(true)}
          className="grid size-8 place-items-center rounded-lg hover:bg-muted hover:text-foreground"
        >
          <Pencil size={14} />
        </button>
        <button
          type="button"
          aria-label={`Delete ${nameOf(expense)}`}
          title="Delete"
          onClick={onDelete}
          className="grid size-8 place-items-center rounded-lg hover:bg-muted hover:text-destructive"
        >
          <Trash2 size={14} />
        </button>
      </div>
    </li>
  );
}
