import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { parseExpenses } from './expenses.js';
import { formatReport } from './report.js';

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      month: { type: 'string', default: '' },
    },
  });
  if (positionals.length !== 1) throw new Error('Name one file of expenses.');

  const all = parseExpenses(readFileSync(positionals[0], 'utf8'));
  const expenses = all.filter(({ date }) => date.startsWith(values.month));
  console.log(formatReport(expenses));
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
