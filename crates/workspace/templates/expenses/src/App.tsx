import { useRef, useState } from "react";
import { Breakdown } from "./components/Breakdown";
import { ExpenseForm } from "./components/ExpenseForm";
import { ExpenseList } from "./components/ExpenseList";
import { Header } from "./components/Header";
import { Summary } from "./components/Summary";
import { UndoBar } from "./components/UndoBar";
import { toCsv } from "./lib/csv";
import { useToday } from "./lib/days";
import { download } from "./lib/download";
import { type Expense, type ExpenseFields, nameOf, totalOf } from "./lib/expenses";
import { daysLeftInMonth, type Month, monthOf } from "./lib/months";
import { useStored } from "./lib/storage";

export default function App() {
  const today = useToday();
  const [expenses, setExpenses] = useStored<Expense[]>("expenses", []);
  const [budget, setBudget] = useStored<number | null>("budget", null);
  const [currency, setCurrency] = useStored("currency", "USD");
  // Null follows the calendar.
  const [chosenMonth, setChosenMonth] = useState<Month | null>(null);
  const [deleted, setDeleted] = useState<Expense[]>([]);
  const list = useRef<HTMLElement>(null);

  const thisMonth = monthOf(today);
  const month = chosenMonth ?? thisMonth;
  const shown = expenses.filter((expense) => monthOf(expense.day) === month);
  const lastDeleted = deleted.at(-1);
  const showMonth = (next: Month) => setChosenMonth(next === thisMonth ? null : next);

  function add(expense: Expense) {
    setExpenses((all) => [...all, expense]);
    showMonth(monthOf(expense.day));
  }

  function update(id: string, fields: ExpenseFields) {
    setExpenses((all) => all.map((expense) => (expense.id === id ? { ...expense, ...fields } : expense)));
    showMonth(monthOf(fields.day));
  }

  function remove(expense: Expense) {
    setExpenses((all) => all.filter((other) => other.id !== expense.id));
    setDeleted([...deleted, expense]);
  }

  function keepUndoable(remaining: Expense[]) {
    setDeleted(remaining);
    list.current?.focus({ preventScroll: true });
  }

  return (
    <div className="mx-auto max-w-5xl px-4 pt-5 pb-24 sm:px-8 sm:pt-10">
      <Header
        month={month}
        thisMonth={thisMonth}
        currency={currency}
        canExport={expenses.length > 0}
        onMonth={showMonth}
        onCurrency={setCurrency}
        onExport={() => download(`expenses-${today}.csv`, "text/csv", toCsv(expenses, currency))}
      />

      <main className="mt-6 grid grid-cols-1 items-start gap-4 md:grid-cols-[minmax(0,2fr)_minmax(0,3fr)] md:gap-6">
        {/* In one column these wrappers dissolve, so that the form can come straight after the summary. */}
        <div className="contents flex-col gap-6 md:flex lg:row-span-2 lg:grid lg:grid-cols-1 lg:grid-rows-subgrid lg:*:last:self-start">
          <Summary
            spent={totalOf(shown)}
            budget={budget}
            currency={currency}
            daysLeft={month === thisMonth ? daysLeftInMonth(today) : null}
            onBudget={setBudget}
          />
          <Breakdown expenses={shown} currency={currency} />
        </div>
        <div className="contents flex-col gap-6 md:flex lg:row-span-2 lg:grid lg:grid-cols-1 lg:grid-rows-subgrid lg:*:last:self-start">
          <section className="rounded-2xl border bg-card p-5 max-md:row-start-2">
            <ExpenseForm
              suggestedDay={month === thisMonth ? today : `${month}-01`}
              onSave={(fields) => add({ ...fields, id: crypto.randomUUID(), createdAt: Date.now() })}
            />
          </section>
          <section ref={list} tabIndex={-1} aria-label="Expenses" className="outline-none">
            <ExpenseList expenses={shown} currency={currency} today={today} onEdit={update} onDelete={remove} />
          </section>
        </div>
      </main>

      {lastDeleted && (
        <UndoBar
          key={lastDeleted.id}
          name={nameOf(lastDeleted)}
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
