export const count = (amount: number, noun: string) => `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;
