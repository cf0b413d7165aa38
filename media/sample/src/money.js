// Amounts are whole cents, so that sums stay exact.

export function parseAmount(text) {
  if (!/^\d+(\.\d{1,2})?$/.test(text)) throw new Error(`"${text}" is not an amount.`);
  return Math.round(Number(text) * 100);
}

export function formatAmount(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}
