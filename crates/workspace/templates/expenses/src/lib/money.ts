// Amounts are whole hundredths in every currency, so sums are exact and a change of currency loses nothing.

export const CURRENCIES =
  "AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD INR JPY KRW MXN NOK NZD PLN SEK SGD TRY USD ZAR".split(" ");

const THOUSANDS_MARK = new Intl.NumberFormat().formatToParts(1_000_000).find((part) => part.type === "group")?.value;

/** Reads 12.5, 12,50, 1,234.56 or 1.234,56. Null unless the text is clearly an amount above zero. */
export function parseAmount(text: string): number | null {
  const [, whole, decimalMark, fraction = ""] =
    text.replace(/[\s'’]/g, "").match(/^([\d.,]*?)(?:([.,])(\d{0,2}))?$/) ?? [];
  if (whole === undefined) return null;
  const groupMark = whole.match(/[.,]/)?.[0];
  if (groupMark) {
    // On its own, 1.234 is a thousand only where people write thousands that way.
    const isClear = decimalMark ? groupMark !== decimalMark : groupMark === THOUSANDS_MARK;
    if (!isClear || !/^[1-9]\d{0,2}(_\d{2,3})*_\d{3}$/.test(whole.replaceAll(groupMark, "_"))) return null;
  }
  const amount = Number(whole.replace(/[.,]/g, "") + fraction.padEnd(2, "0"));
  return amount > 0 && amount < 1e13 ? amount : null;
}

/** For text boxes and files: 1234.50. */
export const plainAmount = (amount: number) => (amount / 100).toFixed(2);

export function formatMoney(amount: number, currency: string) {
  // Currencies without cents, such as the yen, show them only if some were typed.
  const minimumFractionDigits = amount % 100 === 0 ? undefined : 2;
  return (amount / 100).toLocaleString(undefined, { style: "currency", currency, minimumFractionDigits });
}
