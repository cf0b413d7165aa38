import { totalsByCategory } from './expenses.js';
import { formatAmount } from './money.js';

const row = (label, cents) => label.padEnd(10) + formatAmount(cents).padStart(10);

export function formatReport(expenses) {
  const totals = [...totalsByCategory(expenses)].sort((a, b) => b[1] - a[1]);
  const lines = totals.map(([category, cents]) => row(category, cents));
  const total = totals.reduce((sum, [, cents]) => sum + cents, 0);
  return [...lines, row('total', total)].join('\n');
}
