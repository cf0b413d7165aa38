/** The demo's sub-tasks, each with the replies that its specialist gives, turn by turn. */
import { call, say, type ScriptedBlock } from '../testing/scripted-reply';

interface ScriptedSubTask {
  entry: {
    id: string;
    specialist: string;
    description: string;
    dependencies?: string[];
    files?: string[];
    writes?: string[];
  };
  turns: ScriptedBlock[][];
}

const write = (file_path: string, content: string) => call('Write', { file_path, content });
const edit = (file_path: string, old_string: string, new_string: string) =>
  call('Edit', { file_path, old_string, new_string });
const report = (summary: string) => call('Report', { status: 'complete', summary });

const budgets: ScriptedSubTask = {
  entry: {
    id: 'budgets',
    specialist: 'coder',
    description: 'Add src/budgets.js, which parses category=amount pairs and finds overspending.',
    files: ['src/money.js', 'src/expenses.js'],
    writes: ['src/budgets.js'],
  },
  turns: [
    [
      say('`parseAmount` already turns text into cents, so budgets can use it.'),
      write(
        'src/budgets.js',
        `import { totalsByCategory } from './expenses.js';
import { parseAmount } from './money.js';

export function parseBudgets(pairs) {
  return new Map(
    pairs.map((pair) => {
      const [category, amount] = pair.split('=');
      if (!category || !amount) throw new Error(\`Write "\${pair}" as category=amount.\`);
      return [category, parseAmount(amount)];
    }),
  );
}

// The cents by which each category is over its budget.
export function overspending(expenses, budgets) {
  const over = new Map();
  for (const [category, cents] of totalsByCategory(expenses)) {
    if (cents > budgets.get(category)) over.set(category, cents - budgets.get(category));
  }
  return over;
}
`,
      ),
      report(
        'Added `parseBudgets(pairs)` and `overspending(expenses, budgets)`. Both return a Map of cents by category.',
      ),
    ],
  ],
};

const reportColumn: ScriptedSubTask = {
  entry: {
    id: 'report',
    specialist: 'coder',
    description: 'Mark overspent categories in formatReport(expenses, budgets), and test it.',
    dependencies: ['budgets'],
    files: ['src/report.js', 'test/report.test.js'],
    writes: ['src/report.js', 'test/report.test.js'],
  },
  turns: [
    [
      say('I will check who calls `formatReport` before I change its signature.'),
      call('Grep', { pattern: 'formatReport\\(', output_mode: 'content' }),
    ],
    [
      say('Every caller passes one argument, so `budgets` needs a default.'),
      edit(
        'src/report.js',
        'import { totalsByCategory }',
        "import { overspending } from './budgets.js';\nimport { totalsByCategory }",
      ),
      edit(
        'src/report.js',
        'export function formatReport(expenses) {',
        `export function formatReport(expenses, budgets = new Map()) {
  const over = overspending(expenses, budgets);
  const warning = (category) => (over.has(category) ? \`  \${formatAmount(over.get(category))} over budget\` : '');`,
      ),
      edit('src/report.js', '=> row(category, cents));', '=> row(category, cents) + warning(category));'),
    ],
    [
      edit(
        'test/report.test.js',
        "test('lists the largest",
        `test('marks a category that is over its budget, but not one that meets it', () => {
  const budgets = new Map(Object.entries({ food: 2000, rent: 90000 }));
  const [rent, food] = formatReport(expenses, budgets).split('\\n');
  assert.equal(rent, 'rent         $900.00');
  assert.equal(food, 'food          $20.50  $0.50 over budget');
});

test('lists the largest`,
      ),
      report('`formatReport` takes optional budgets and marks each overspent row. A new test covers the boundary.'),
    ],
  ],
};

const option: ScriptedSubTask = {
  entry: {
    id: 'option',
    specialist: 'coder',
    description: 'Add a repeatable --budget option, and exit with 1 when a budget is exceeded.',
    dependencies: ['budgets'],
    files: ['src/cli.js'],
    writes: ['src/cli.js'],
  },
  turns: [
    [say('First, the module that the earlier sub-task staged.'), call('Read', { file_path: 'src/budgets.js' })],
    [
      say('`parseBudgets` throws on a bad pair, and the existing `catch` turns that into exit code 2.'),
      edit(
        'src/cli.js',
        'import { parseExpenses }',
        "import { overspending, parseBudgets } from './budgets.js';\nimport { parseExpenses }",
      ),
      edit(
        'src/cli.js',
        "month: { type: 'string', default: '' },",
        "month: { type: 'string', default: '' },\n      budget: { type: 'string', multiple: true, default: [] },",
      ),
      edit(
        'src/cli.js',
        '  console.log(formatReport(expenses));',
        `  const budgets = parseBudgets(values.budget);
  console.log(formatReport(expenses, budgets));
  if (overspending(expenses, budgets).size > 0) process.exitCode = 1;`,
      ),
      report('`--budget category=amount` can be repeated. The exit code is 1 when a category is over its budget.'),
    ],
  ],
};

const docs: ScriptedSubTask = {
  entry: {
    id: 'docs',
    specialist: 'writer',
    description: 'Describe --budget and its exit code in the README, with an example.',
    dependencies: ['budgets'],
    files: ['README.md'],
    writes: ['README.md'],
  },
  turns: [
    [say('The example should use real figures.'), call('Read', { file_path: 'expenses.csv' })],
    [
      say('Food comes to $216.95 in March, so a budget of 200 shows the warning.'),
      edit(
        'README.md',
        '## Tests',
        `## Budgets

Give \`--budget category=amount\` once for each category that has a limit.

\`\`\`console
$ node src/cli.js expenses.csv --month 2026-03 --budget food=200
rent         $950.00
food         $216.95  $16.95 over budget
travel        $61.40
books         $18.99
total       $1247.34
\`\`\`

The exit code is 1 when a category is over its budget.

## Tests`,
      ),
      report('The README has a Budgets section, with an example from expenses.csv.'),
    ],
  ],
};

const review: ScriptedSubTask = {
  entry: {
    id: 'review',
    specialist: 'reviewer',
    description: 'Check that the option, the report and the README agree with each other.',
    dependencies: ['report', 'option', 'docs'],
  },
  turns: [
    [call('Diff')],
    [
      report(
        'The three parts agree, and the output is unchanged without `--budget`. A budget for a misspelt category is ignored, which the task leaves open.',
      ),
    ],
  ],
};

export const SUB_TASKS = [budgets, reportColumn, option, docs, review];
