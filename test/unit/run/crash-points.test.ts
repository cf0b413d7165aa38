import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { journalFile } from '../../../src/run/journal';
import { blocked, call, outcome, plan, report, say, scenario, task, useScenarios, write } from '../../support/scenario';

/** Replies go by the history alone, so a resumed run gets the same ones. */
const byTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn];
const verdict = call('Verdict', { feedback: 'Good.', intent_met: true, grounded: true });

const runs = {
  'a panel': {
    definitions: {
      agents: { board: { description: 'Decides.', panel: { members: ['coder', 'coder'], resolver: 'reviewer' } } },
    },
    script: {
      lead: byTurn(plan(task('q', { specialist: 'board' }))),
      q: ({ tools }) => (tools.includes('Write') ? undefined : report('The first.', { chosen: 'q/coder-1' })),
    },
  },
  'a sub-coordinator': {
    definitions: { agents: { boss: { description: 'Leads.', fleet: ['coder'] } } },
    script: { lead: byTurn(plan(task('boss', { specialist: 'boss' }))), boss: byTurn(plan(task('a')), report()) },
  },
  'a handoff': {
    options: { agent: 'explorer' },
    script: {
      lead: byTurn(call('Handoff', { agent: 'coder', reason: 'It needs edits.' }), [write('a.txt'), report()]),
    },
  },
  'a gate': {
    definitions: { evaluators: { honest: { rubric: 'It is honest.', when: 'gate', allAgents: true } } },
    script: { lead: byTurn(plan(task('a'))), judge: verdict },
  },
  'a route and for_each_in': {
    script: {
      lead: byTurn(
        plan(
          task('t', { specialist: 'explorer' }),
          task('r', { route: { on: 't', cases: [{ status: 'complete', skip: true }] } }),
          task('e', { description: 'job:{item}', for_each_in: 't.files' }),
        ),
      ),
      t: report('Found.', { result: { files: ['p', 'q'] } }),
    },
  },
  'a held plan': { options: { planFirst: true }, script: { lead: byTurn(plan(task('a'))) } },
  memory: {
    files: { '.baton/memory/coder.md': '- Spaces are not used.\n' },
    definitions: { agents: { coder: { memory: 'project' } } },
    script: { lead: byTurn(plan(task('a'))), scribe: call('Remember', { facts: ['Tabs are used.'] }), a: undefined },
  },
  'a retry by the coordinator': {
    definitions: { limits: { retries: 0 } },
    script: {
      lead: byTurn(plan(task('a')), call('Control', { action: 'retry', ids: ['a'] })),
      a: byTurn(blocked()),
    },
  },
  'a lead that fails': {
    definitions: { coordinator: { maxTurns: 1 } },
    script: { lead: ({ turn }) => (turn ? say('Late.') : call('Glob', { pattern: '*' })) },
    expect: 'failed',
  },
};

/** Approves each held plan, as the user would. */
function approving(run) {
  const approve = () => {
    for (const { id, state } of run.state.plans.values()) if (state === 'held') void run.approvePlan(id);
  };
  run.subscribe(({ kind }) => kind === 'planHeld' && approve());
  approve();
  return run;
}

async function summary(run) {
  const { status, statuses, paths, gaps } = await outcome(run);
  const replies = run.events().filter(({ kind }) => kind === 'replied').length;
  return { status, statuses, paths, gaps, replies };
}

describe('a crash after any event', function () {
  this.timeout(300_000);
  useScenarios();

  for (const [name, { options, expect = 'complete', ...setting }] of Object.entries<any>(runs)) {
    it(`changes nothing and repeats no reply, with ${name}`, async () => {
      const s = await scenario(setting);
      const whole = approving(await s.start(options));
      const expected = await summary(whole);
      assert.equal(expected.status, expect);
      const file = journalFile(whole.folder);
      const lines = readFileSync(file, 'utf8').split(/(?<=\n)/);
      const found = {};
      // The first two events are written before `start` returns.
      for (let kept = 2; kept < lines.length; kept++) {
        writeFileSync(file, lines.slice(0, kept).join(''));
        const run = await s.newEngine().open(whole.state.id);
        await run.resume();
        const actual = await summary(approving(run));
        try {
          assert.deepEqual(actual, expected);
        } catch {
          found[`${kept}: ${JSON.parse(lines[kept - 1]).kind}`] = JSON.stringify(actual);
        }
      }
      assert.deepEqual(found, {}, `${JSON.stringify(expected)}, but ${JSON.stringify(found, null, 1)}`);
    });
  }
});
