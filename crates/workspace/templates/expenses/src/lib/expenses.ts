import {
  Bus,
  HeartPulse,
  House,
  ReceiptText,
  Shapes,
  ShoppingBag,
  ShoppingBasket,
  Ticket,
  Utensils,
} from "lucide-react";
import type { Day } from "./days";

/** `amount` is in hundredths; `category` is the id of one of CATEGORIES. */
export type Expense = { id: string; amount: number; category: string; note: string; day: Day; createdAt: number };
export type ExpenseFields = Omit<Expense, "id" | "createdAt">;

const color = (hue: number, chroma = 0.13) => `light-dark(oklch(0.6 ${chroma} ${hue}), oklch(0.75 ${chroma} ${hue}))`;

const OTHER = { id: "other", name: "Other", Icon: Shapes, color: color(160, 0.01) };

export const CATEGORIES = [
  { id: "groceries", name: "Groceries", Icon: ShoppingBasket, color: color(150) },
  { id: "eating-out", name: "Eating out", Icon: Utensils, color: color(50) },
  { id: "transport", name: "Transport", Icon: Bus, color: color(205, 0.1) },
  { id: "home", name: "Home", Icon: House, color: color(260) },
  { id: "bills", name: "Bills", Icon: ReceiptText, color: color(95) },
  { id: "health", name: "Health", Icon: HeartPulse, color: color(15) },
  { id: "shopping", name: "Shopping", Icon: ShoppingBag, color: color(300) },
  { id: "fun", name: "Fun", Icon: Ticket, color: color(340) },
  OTHER,
];

/** An expense whose category has been removed counts as Other. */
export const categoryOf = (expense: Expense) => CATEGORIES.find(({ id }) => id === expense.category) ?? OTHER;

export const nameOf = (expense: Expense) => expense.note || categoryOf(expense).name;

export const totalOf = (expenses: Expense[]) => expenses.reduce((sum, expense) => sum + expense.amount, 0);

export const newestFirst = (a: Expense, b: Expense) => b.day.localeCompare(a.day) || b.createdAt - a.createdAt;

/** The categories with any spending, largest first. */
export function totalsByCategory(expenses: Expense[]) {
  return CATEGORIES.map((category) => ({
    ...category,
    total: totalOf(expenses.filter((expense) => categoryOf(expense) === category)),
  }))
    .filter(({ total }) => total > 0)
    .sort((a, b) => b.total - a.total);
}
