import { type Expense, totalOf, totalsByCategory } from "../lib/expenses";
import { formatMoney } from "../lib/money";

export function Breakdown({ expenses, currency }: { expenses: Expense[]; currency: string }) {
  const spent = totalOf(expenses);
  let covered = 0;
  const slices = totalsByCategory(expenses).map((category) => {
    const percent = (100 * category.total) / spent;
    covered += percent;
    return { ...category, percent, start: covered - percent };
  });
  const gap = slices.length > 1 ? 0.7 : 0;

  return (
    <section className={`rounded-2xl border bg-card p-5 ${spent === 0 ? "max-md:hidden" : ""}`}>
      <h2 className="text-sm font-semibold">By category</h2>
      <div className="relative mx-auto my-4 size-40">
        <svg aria-hidden="true" viewBox="0 0 100 100" fill="none" strokeWidth={11} className="-rotate-90">
          {spent === 0 && <circle cx={50} cy={50} r={44} className="stroke-muted" />}
          {slices.map(({ id, color, percent, start }) => (
            <circle
              key={id}
              cx={50}
              cy={50}
              r={44}
              pathLength={100}
              strokeDasharray={`${Math.max(percent - gap, percent / 2)} 100`}
              strokeDashoffset={-start}
              style={{ stroke: color }}
            />
          ))}
        </svg>
        <p className="absolute inset-0 grid place-content-center text-center text-xs text-muted-foreground">
          <span className="text-2xl font-semibold text-foreground">{expenses.length}</span>
          {expenses.length === 1 ? " expense" : " expenses"}
        </p>
      </div>
      <ul aria-label="Spending by category" className="space-y-2.5 text-sm">
        {slices.map(({ id, name, color, total, percent }) => (
          <li key={id} className="flex items-center gap-2.5">
            <span className="size-2.5 shrink-0 rounded-xs" style={{ background: color }} />
            <span className="mr-auto truncate">{name}</span>
            <span className="font-medium tabular-nums">{formatMoney(total, currency)}</span>
            <span className="w-10 shrink-0 text-right text-muted-foreground tabular-nums">
              {percent < 1 ? "<1" : Math.round(percent)}%
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
