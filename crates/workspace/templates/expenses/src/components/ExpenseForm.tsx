import { ChevronDown } from "lucide-react";
import { type SyntheticEvent, useEffect, useRef, useState } from "react";
import { type Day, FIRST_DAY, LAST_DAY } from "../lib/days";
import { CATEGORIES, categoryOf, type Expense, type ExpenseFields } from "../lib/expenses";
import { parseAmount, plainAmount } from "../lib/money";

type Props = {
  /** The expense to edit. Without one, the form adds. */
  expense?: Expense;
  suggestedDay: Day;
  onSave: (fields: ExpenseFields) => void;
  onCancel?: () => void;
};

const LABEL = "flex min-w-0 flex-col gap-1.5 text-xs font-medium text-muted-foreground";
const FIELD =
  "h-10 w-full rounded-lg border bg-background px-3 text-sm font-normal text-foreground -outline-offset-1 aria-invalid:border-destructive aria-invalid:outline-destructive";

export function ExpenseForm({ expense, suggestedDay, onSave, onCancel }: Props) {
  const [amountText, setAmountText] = useState(expense ? plainAmount(expense.amount) : "");
  const [note, setNote] = useState(expense?.note ?? "");
  const [category, setCategory] = useState((expense ? categoryOf(expense) : CATEGORIES[0]).id);
  const [chosenDay, setChosenDay] = useState<Day | null>(null);
  const [isInvalid, setInvalid] = useState(false);
  const amountBox = useRef<HTMLInputElement>(null);
  const day = chosenDay ?? suggestedDay;
  const isEditing = expense !== undefined;

  useEffect(() => {
    if (isEditing) amountBox.current?.focus();
  }, [isEditing]);

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    amountBox.current?.focus();
    const amount = parseAmount(amountText);
    if (amount === null) return setInvalid(true);
    setAmountText("");
    setNote("");
    setChosenDay(null);
    onSave({ amount, note: note.trim(), category, day });
  }

  return (
    <form
      aria-label={isEditing ? "Edit expense" : "New expense"}
      onSubmit={submit}
      onKeyDown={(event) => event.key === "Escape" && onCancel?.()}
      className="grid grid-cols-2 items-end gap-3 lg:grid-cols-3"
    >
      <label className={LABEL}>
        Amount
        <input
          ref={amountBox}
          inputMode="decimal"
          placeholder="0.00"
          aria-invalid={isInvalid}
          value={amountText}
          onChange={(event) => {
            setAmountText(event.target.value);
            setInvalid(false);
          }}
          className={`${FIELD} tabular-nums`}
        />
      </label>
      <label className={`${LABEL} lg:col-span-2`}>
        Description
        <input
          placeholder="Optional"
          value={note}
          onChange={(event) => setNote(event.target.value)}
          className={FIELD}
        />
      </label>
      {isInvalid && (
        <p role="alert" className="col-span-full text-sm text-destructive">
          Type an amount above zero, such as 12.50 or 12,50.
        </p>
      )}
      <label className={`${LABEL} relative`}>
        Category
        <select
          value={category}
          onChange={(event) => setCategory(event.target.value)}
          className={`${FIELD} appearance-none pr-8`}
        >
          {CATEGORIES.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        <ChevronDown size={14} className="pointer-events-none absolute right-3 bottom-3.25" />
      </label>
      <label className={LABEL}>
        Date
        <input
          type="date"
          required
          min={FIRST_DAY}
          max={LAST_DAY}
          value={day}
          onChange={(event) => setChosenDay(event.target.value)}
          className={`${FIELD} max-sm:pr-1 max-sm:pl-2`}
        />
      </label>
      <div className="flex gap-2 text-sm font-medium max-lg:col-span-full max-lg:mt-1">
        {onCancel && (
          <button type="button" onClick={onCancel} className="h-10 flex-1 rounded-lg border hover:bg-muted">
            Cancel
          </button>
        )}
        <button type="submit" className="h-10 flex-1 rounded-lg bg-primary text-primary-foreground hover:bg-primary/90">
          {isEditing ? "Save" : "Add expense"}
        </button>
      </div>
    </form>
  );
}
