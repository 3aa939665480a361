export function ProgressRing({ done, total }: { done: number; total: number }) {
  if (total === 0) return null;
  return (
    <div role="img" aria-label={`${done} of ${total} done today`} className="relative size-14 shrink-0">
      <svg aria-hidden="true" viewBox="0 0 56 56" fill="none" strokeWidth={4} className="-rotate-90">
        <circle cx={28} cy={28} r={26} className="stroke-border" />
        <circle
          cx={28}
          cy={28}
          r={26}
          pathLength={100}
          strokeDasharray={`${(100 * done) / total} 100`}
          className="stroke-primary transition-all duration-500"
        />
      </svg>
      <span className="absolute inset-0 grid place-items-center text-xs font-semibold tabular-nums">
        {done}/{total}
      </span>
    </div>
  );
}
