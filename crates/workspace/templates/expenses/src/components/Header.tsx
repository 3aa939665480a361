import { ChevronDown, ChevronLeft, ChevronRight, Download } from "lucide-react";
import { CURRENCIES } from "../lib/money";
import { addMonths, describeMonth, type Month } from "../lib/months";

type Props = {
  month: Month;
  thisMonth: Month;
  currency: string;
  canExport: boolean;
  onMonth: (month: Month) => void;
  onCurrency: (currency: string) => void;
  onExport: () => void;
};

const CONTROL = "h-9 rounded-lg border bg-card text-sm font-medium enabled:hover:bg-muted disabled:opacity-50";

export function Header({ month, thisMonth, currency, canExport, onMonth, onCurrency, onExport }: Props) {
  return (
    <header className="flex flex-wrap items-center gap-x-2 gap-y-3">
      <h1 aria-live="polite" className="mr-auto text-2xl font-semibold tracking-tight max-sm:w-full sm:text-3xl">
        {describeMonth(month)}
      </h1>
      {month !== thisMonth && (
        <button type="button" onClick={() => onMonth(thisMonth)} className={`${CONTROL} px-3 max-sm:hidden`}>
          This month
        </button>
      )}
      <div className="flex max-sm:mr-auto sm:mr-3">
        <button
          type="button"
          aria-label="Previous month"
          onClick={() => onMonth(addMonths(month, -1))}
          className={`${CONTROL} rounded-r-none px-2.5 focus-visible:z-10`}
        >
          <ChevronLeft size={16} />
        </button>
        <button
          type="button"
          aria-label="Next month"
          onClick={() => onMonth(addMonths(month, 1))}
          className={`${CONTROL} -ml-px rounded-l-none px-2.5`}
        >
          <ChevronRight size={16} />
        </button>
      </div>
      <div className="relative">
        <select
          aria-label="Currency"
          title="Changes the symbol; amounts are not converted"
          value={currency}
          onChange={(event) => onCurrency(event.target.value)}
          className={`${CONTROL} appearance-none pr-8 pl-3`}
        >
          {CURRENCIES.map((code) => (
            <option key={code}>{code}</option>
          ))}
        </select>
        <ChevronDown size={14} className="pointer-events-none absolute top-2.75 right-2.5" />
      </div>
      <button
        type="button"
        title="Downloads every month"
        disabled={!canExport}
        onClick={onExport}
        className={`${CONTROL} flex items-center gap-2 px-3`}
      >
        <Download size={15} />
        Export CSV
      </button>
    </header>
  );
}
