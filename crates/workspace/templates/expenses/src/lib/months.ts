import { type Day, formatDay, toDate, toDay } from "./days";

/** YYYY-MM. */
export type Month = string;

export const monthOf = (day: Day): Month => day.slice(0, 7);

export function addMonths(month: Month, count: number): Month {
  const date = toDate(`${month}-01`);
  date.setMonth(date.getMonth() + count);
  return monthOf(toDay(date));
}

export const describeMonth = (month: Month) => formatDay(`${month}-01`, { month: "long", year: "numeric" });

/** Counts today too. */
export function daysLeftInMonth(today: Day) {
  const date = toDate(today);
  return new Date(date.getFullYear(), date.getMonth() + 1, 0).getDate() - date.getDate() + 1;
}
