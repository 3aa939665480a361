import { ReceiptText } from "lucide-react";
import { type Day, describeDay } from "../lib/days";
import { type Expense, type ExpenseFields, newestFirst } from "../lib/expenses";
import { ExpenseRow } from "./ExpenseRow";

type Props = {
  expenses: Expense[];
  currency: string;
  today: Day;
  onEdit: (id: string, fields: ExpenseFields) => void;
  onDelete: (expense: Expense) => void;
};

export function ExpenseList({ expenses, currency, today, onEdit, onDelete }: Props) {
  if (expenses.length === 0) {
    return (
      <div className="flex flex-col items-center px-6 py-14 text-center">
        <ReceiptText size={32} strokeWidth={1.25} className="text-primary" />
        <h2 className="mt-4 font-semibold">Nothing spent this month</h2>
        <p className="mt-1 text-sm text-muted-foreground">Add an expense above to see where the money goes.</p>
      </div>
    );
  }

  return (
    <ul className="divide-y rounded-2xl border bg-card">
      {expenses.toSorted(newestFirst).map((expense) => (
        <ExpenseRow
          key={expense.id}
          expense={expense}
          currency={currency}
          when={describeDay(expense.day, today)}
          onEdit={(fields) => onEdit(expense.id, fields)}
          onDelete={() => onDelete(expense)}
        />
      ))}
    </ul>
  );
}
