import { categoryOf, type Expense, newestFirst } from "./expenses";
import { plainAmount } from "./money";

function toCell(text: string) {
  // A spreadsheet would run these as formulas; the apostrophe keeps them as text.
  const inert = /^(\s*[=+\-@]|[\t\r\n])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function toCsv(expenses: Expense[], currency: string) {
  const rows = expenses
    .toSorted((a, b) => newestFirst(b, a))
    .map((expense) => [expense.day, categoryOf(expense).name, expense.note, plainAmount(expense.amount), currency]);
  const lines = [["Date", "Category", "Description", "Amount", "Currency"], ...rows].map((row) =>
    row.map(toCell).join(","),
  );
  // The byte order mark tells Excel that the file is UTF-8.
  return `\uFEFF${lines.join("\r\n")}\r\n`;
}
