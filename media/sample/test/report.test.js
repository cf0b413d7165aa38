import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatReport } from '../src/report.js';

const expenses = [
  { category: 'food', cents: 1250 },
  { category: 'rent', cents: 90000 },
  { category: 'food', cents: 800 },
];

test('lists the largest category first, then the total', () => {
  assert.deepEqual(formatReport(expenses).split('\n'), [
    'rent         $900.00',
    'food          $20.50',
    'total        $920.50',
  ]);
});
