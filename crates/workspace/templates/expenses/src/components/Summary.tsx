import { type SyntheticEvent, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { formatMoney, parseAmount, plainAmount } from "../lib/money";

type Props = {
  spent: number;
  budget: number | null;
  currency: string;
  daysLeft: number | null;
  onBudget: (budget: number | null) => void;
};

export function Summary({ spent, budget, currency, daysLeft, onBudget }: Props) {
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);
  const money = (amount: number) => formatMoney(amount, currency);
  const left = (budget ?? 0) - spent;

  function describePace() {
    if (budget === null) return "No monthly limit";
    if (left > 0 && daysLeft !== null) return `${money(Math.floor(left / daysLeft))} a day to spend`;
    return `${Math.round((100 * spent) / budget)}% of budget`;
  }

  function closeEditor() {
    // The button has to be back on the page before it can take the focus.
    flushSync(() => setEditing(false));
    editButton.current?.focus();
  }

  return (
    // Dark in both schemes, so its colours are fixed rather than tokens.
    <section aria-label="Summary" className="rounded-2xl bg-[oklch(0.3_0.055_var(--hue))] p-5 text-white">
      <h2 className="text-sm text-white/75">Spent</h2>
      <p className="mt-1 text-4xl font-semibold tracking-tight wrap-anywhere">{money(spent)}</p>

      {budget !== null && (
        <>
          <div aria-hidden="true" className="mt-5 h-2 overflow-hidden rounded-full bg-white/15">
            <div
              style={{ width: `${Math.min(100, (100 * spent) / budget)}%` }}
              className={`h-full rounded-full transition-[width] ${left < 0 ? "bg-orange-300" : "bg-[oklch(0.85_0.14_var(--hue))]"}`}
            />
          </div>
          <p className="mt-2.5 flex flex-wrap justify-between gap-x-3 text-sm">
            <span className={`font-medium ${left < 0 ? "text-orange-300" : ""}`}>
              {money(Math.abs(left))} {left < 0 ? "over" : "left"}
            </span>
            <span className="text-white/75">Budget {money(budget)}</span>
          </p>
        </>
      )}

      <div className="mt-5 border-t border-white/15 pt-4 text-sm">
        {isEditing ? (
          <BudgetForm budget={budget} onSave={onBudget} onClose={closeEditor} />
        ) : (
          <div className="flex items-center justify-between gap-3">
            <p className="text-white/75">{describePace()}</p>
            <button
              ref={editButton}
              type="button"
              onClick={() => setEditing(true)}
              className="h-8 shrink-0 rounded-lg bg-white/12 px-3 font-medium outline-white hover:bg-white/20"
            >
              {budget === null ? "Set budget" : "Edit budget"}
            </button>
          </div>
        )}
      </div>
    </section>
  );
}

type BudgetFormProps = { budget: number | null; onSave: (budget: number | null) => void; onClose: () => void };

function BudgetForm({ budget, onSave, onClose }: BudgetFormProps) {
  const [text, setText] = useState(budget === null ? "" : plainAmount(budget));
  const [isInvalid, setInvalid] = useState(false);
  const box = useRef<HTMLInputElement>(null);

  useEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, []);

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    const amount = parseAmount(text);
    if (amount === null && text.trim()) return setInvalid(true);
    onSave(amount);
    onClose();
  }

  return (
    <form onSubmit={submit} onKeyDown={(event) => event.key === "Escape" && onClose()} className="flex flex-wrap gap-2">
      <input
        ref={box}
        aria-label="Monthly budget"
        aria-invalid={isInvalid}
        inputMode="decimal"
        placeholder="No limit"
        value={text}
        onChange={(event) => setText(event.target.value)}
        className="h-8 w-0 grow rounded-lg bg-black/25 px-3 outline-offset-0 outline-white placeholder:text-white/75"
      />
      <button type="submit" className="h-8 rounded-lg bg-white px-3 font-medium text-black outline-white">
        Save budget
      </button>
      {isInvalid && (
        <p role="alert" className="w-full text-orange-300">
          Type an amount such as 1500, or leave it empty for no limit.
        </p>
      )}
    </form>
  );
}
