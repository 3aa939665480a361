import { useSyncExternalStore } from "react";

/** A day on the local calendar, as YYYY-MM-DD. Days compare and sort as text. */
export type Day = string;

export const FIRST_DAY: Day = "1900-01-01";
export const LAST_DAY: Day = "2999-12-31";

// Not toISOString, which gives the day in UTC.
export function toDay(date: Date): Day {
  const pad = (part: number, width = 2) => String(part).padStart(width, "0");
  return `${pad(date.getFullYear(), 4)}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

// With a time the text is read as local, and noon is clear of daylight-saving jumps.
export const toDate = (day: Day) => new Date(`${day}T12:00`);

export function addDays(day: Day, count: number): Day {
  const date = toDate(day);
  date.setDate(date.getDate() + count);
  return toDay(date);
}

export function formatDay(day: Day, options: Intl.DateTimeFormatOptions) {
  return toDate(day).toLocaleDateString(undefined, options);
}

export function describeDay(day: Day, today: Day) {
  if (day === today) return "Today";
  if (day === addDays(today, 1)) return "Tomorrow";
  if (day === addDays(today, -1)) return "Yesterday";
  const year = day.slice(0, 4) === today.slice(0, 4) ? undefined : "numeric";
  return formatDay(day, { weekday: "short", day: "numeric", month: "short", year });
}

function watchClock(onTick: () => void) {
  const timer = setInterval(onTick, 10_000);
  return () => clearInterval(timer);
}

/** Moves on at midnight, even if the app is left open. */
export function useToday(): Day {
  return useSyncExternalStore(watchClock, () => toDay(new Date()));
}
