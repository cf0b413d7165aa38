import { parseAmount } from './money.js';

export function parseExpenses(csv) {
  const [, ...lines] = csv.trim().split(/\r?\n/);
  return lines.map((line) => {
    const [date, category, amount] = line.split(',');
    return { date, category, cents: parseAmount(amount) };
  });
}

export function totalsByCategory(expenses) {
  const totals = new Map();
  for (const { category, cents } of expenses) {
    totals.set(category, (totals.get(category) ?? 0) + cents);
  }
  return totals;
}
