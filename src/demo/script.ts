import { call, say, type Script, type ScriptedBlock } from '../testing/scripted-reply';
import { SUB_TASKS } from './specialists';

export const DEMO_TASK =
  'Add budgets: a --budget option that sets a limit for a category, and a warning in the report when it is exceeded. Test it and document it.';

const COORDINATOR: ScriptedBlock[][] = [
  [
    say('I will see how the report is put together.'),
    call('Glob', { pattern: '**/*.{js,md}' }),
    call('Read', { file_path: 'src/cli.js' }),
  ],
  [
    say('The budget logic comes first. The report, the option and the README can then be written at the same time.'),
    call('Plan', {
      context: 'Amounts are whole cents. Add no dependency. Without --budget, the output must not change.',
      sub_tasks: SUB_TASKS.map(({ entry }) => entry),
    }),
  ],
  [
    say(`Budgets are ready for your review.

- **budgets** added \`src/budgets.js\`, which parses limits and finds overspending.
- **report** marks each category that is over its budget, with a test.
- **option** added \`--budget food=200\`, and exit code 1 when a limit is exceeded.
- **docs** put an example in the README.
- **review** noted that a budget for a misspelt category is ignored.

This was a scripted demo. The replies were written in advance, and the tools, edits and checks are real.`),
  ],
];

const OFF_SCRIPT = 'The scripted demo has no reply for this. Play it on a fresh copy of the sample, or set up a model.';

/** It decides by the request alone, so a demo that was interrupted can resume. */
export const demoScript: Script = ({ tools, prompt, turn, results }) => {
  const leads = tools.includes('Plan');
  // A brief may quote the sub-tasks before it, but never a later one.
  const turns = leads ? COORDINATOR : SUB_TASKS.findLast(({ entry }) => prompt.includes(entry.description))?.turns;
  const onScript = !results.some(({ text, isError }) => isError || text.includes(OFF_SCRIPT));
  const reply = onScript ? turns?.[turn] : undefined;
  return reply ?? (leads ? say(OFF_SCRIPT) : call('Report', { status: 'blocked', summary: OFF_SCRIPT }));
};
