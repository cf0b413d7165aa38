import assert from 'node:assert/strict';
import {
  blocked,
  call,
  edit,
  plan,
  report,
  say,
  scenario,
  task,
  think,
  useScenarios,
  write,
} from '../../support/scenario';

const triage = {
  type: 'object',
  properties: {
    kind: { enum: ['bug', 'docs', 'noise', 'other'] },
    files: { type: 'array', items: { type: 'string' } },
  },
  required: ['kind'],
};

describe('patterns', () => {
  useScenarios();

  const cases = [
    { status: 'failed', description: 'job:rescue' },
    { field: 'kind', equals: 'bug', description: 'job:fix' },
    { field: 'kind', equals: 'noise', skip: true },
    { contains: 'URGENT', description: 'job:hurry' },
  ];
  const routes: [string, unknown, number | null, string[]][] = [
    ['the first match', report('urgent', { result: { kind: 'bug' } }), 1, ['after.txt', 'fix.txt']],
    ['the summary', report('This is urgent.', { result: { kind: 'docs' } }), 3, ['after.txt', 'hurry.txt']],
    ['a failure', blocked(), 0, ['after.txt', 'rescue.txt']],
    ['a skip', report('x', { result: { kind: 'noise' } }), 2, ['after.txt']],
    ['the fallback', report('x', { result: { kind: 'other' } }), null, ['after.txt', 'next.txt']],
  ];
  for (const [name, reply, choice, expected] of routes) {
    it(`routes by ${name}, and journals the decision`, async () => {
      const first = task('t', { specialist: 'explorer', result_schema: triage, on_failure: 'optional' });
      const s = await scenario({
        script: {
          lead: [plan(first, task('next', { route: { on: 't', cases } }), task('after', { dependencies: ['next'] }))],
          t: reply,
        },
      });
      const { run, status, paths } = await s.finish();
      assert.deepEqual(
        [status, paths, run.events().find(({ kind }) => kind === 'subTaskRouted').choice],
        ['complete', expected, choice],
      );
    });
  }

  it('holds a result to its schema, and runs for_each over it', async () => {
    const s = await scenario({
      script: {
        lead: [
          plan(
            task('t', { specialist: 'explorer', result_schema: triage }),
            task('e', { description: 'job:{item}', for_each_in: 't.files' }),
            task('z', { dependencies: ['e'] }),
          ),
        ],
        t: [
          report('x', { result: { kind: 'bug', files: 'p' } }),
          report('x', { result: { kind: 'bug', files: ['p', 'q'] } }),
        ],
      },
    });
    const { status, statuses } = await s.finish();
    assert.match(s.requestsOf('t')[1].results[0].text, /does not fit its schema[^]*files/);
    assert.deepEqual([status, Object.keys(statuses).toSorted()], ['complete', ['e#1', 'e#2', 't', 'z']]);
    assert.match(s.requestsOf('z')[0].prompt, /p is done[^]*q is done/);
  });

  describe('a sub-coordinator', () => {
    const definitions = {
      agents: { boss: { description: 'Leads.', fleet: ['coder'], writes: ['a.txt', 'b.txt'] } },
      limits: { retries: 0 },
    };
    const lead = [plan(task('boss', { specialist: 'boss' }), task('z', { dependencies: ['boss'], files: ['b.txt'] }))];

    it('completes at concurrency 1, within its fleet and its scope', async () => {
      const s = await scenario({
        definitions,
        script: {
          lead,
          boss: [
            plan(task('a', { specialist: 'explorer' })),
            plan(task('a'), task('b', { dependencies: ['a'] })),
            report(),
          ],
          b: [[write('b.txt'), write('c.txt')], report()],
        },
      });
      const { run, status, paths } = await s.finish({ concurrency: 1 });
      assert.deepEqual(
        [status, paths, run.state.subTasks.get('boss/b').parent],
        ['complete', ['a.txt', 'b.txt', 'z.txt'], 'boss'],
      );
      assert.match(s.requestsOf('boss')[1].results[0].text, /not in the fleet of boss/);
      assert.match(s.requestsOf('b')[1].results[1].text, /outside the files that you own/);
    });

    it('cannot report better than its team did', async () => {
      const s = await scenario({
        definitions,
        script: { lead, boss: [plan(task('a')), report('All fine.')], a: blocked('No.') },
      });
      const { status, statuses } = await s.finish();
      assert.deepEqual([status, statuses.boss, statuses.z], ['blocked', 'blocked', 'skipped']);
    });
  });

  describe('a panel', () => {
    const member = (name: string) => ({ description: name, prompt: `You are ${name}.`, tools: ['Read', 'Edit'] });
    async function convene(debate: boolean) {
      const s = await scenario({
        files: { 'a.txt': 'open\n' },
        definitions: {
          agents: {
            ann: member('ann'),
            bob: member('bob'),
            board: { description: 'Decides.', panel: { members: ['ann', 'bob'], resolver: 'reviewer', debate } },
          },
        },
        script: {
          lead: [plan(task('q', { specialist: 'board', files: ['a.txt'] }))],
          q({ system, turn, body }) {
            const name = /You are (ann|bob)\./.exec(system)?.[1];
            if (name)
              return turn
                ? [edit('a.txt', name, `${name} again`), report(`${name} insists`)]
                : [think('Mine.'), edit('a.txt', 'open', name), report(`${name} says so`)];
            return report('Bob is right.', {
              chosen: body.tools.at(-1).input_schema.properties.chosen.enum[1],
              dissent: ['ann prefers her own'],
            });
          },
        },
      });
      const result = await s.finish({ concurrency: 1 });
      await result.run.review.apply();
      return { s, ...result };
    }

    it("answers independently, merges only the chosen member's edits, and shows the dissent", async () => {
      const { s, run, status } = await convene(false);
      const [, bob, resolver] = s.requestsOf('q');
      assert.deepEqual(
        [status, s.read('a.txt'), run.state.subTasks.get('q').report.dissent],
        ['complete', 'bob\n', ['ann prefers her own']],
      );
      assert.ok(!bob.text.includes('ann says so'));
      assert.match(resolver.prompt, /ann says so[^]*bob says so[^]*\+ann[^]*\+bob/);
      assert.match(
        s.requestsOf('lead')[1].results[0].text,
        /Bob is right\.\nDissent: ann prefers her own\nChanged: a\.txt/,
      );
    });

    it("holds the chosen member's edits to the panel's own gate, and shows them to a verifier", async () => {
      const board = (evaluators: string[]) => ({
        description: 'Decides.',
        evaluators,
        panel: { members: ['ann', 'bob'], resolver: 'reviewer' },
      });
      const s = await scenario({
        files: { 'a.txt': 'open\n' },
        definitions: {
          agents: { ann: member('ann'), bob: member('bob'), strict: board(['polite']), lax: board([]) },
          evaluators: { polite: { rubric: 'It says please.', when: 'gate' } },
          limits: { retries: 0 },
        },
        script: {
          lead: [
            plan(task('q', { specialist: 'strict', files: ['a.txt'] })),
            plan(
              task('q', { specialist: 'lax', files: ['a.txt'] }),
              task('v', { specialist: 'reviewer', verifies: 'q' }),
            ),
          ],
          q({ system, body }) {
            const name = /You are (ann|bob)\./.exec(system)?.[1];
            return name
              ? [edit('a.txt', 'open', name), report()]
              : report('Bob.', { chosen: body.tools.at(-1).input_schema.properties.chosen.enum[1] });
          },
          judge: call('Verdict', { feedback: 'It does not.', intent_met: false, grounded: true }),
          v: report(),
        },
      });
      await s.finish();
      assert.match(s.requestsOf('judge')[0].prompt, /\+bob/);
      assert.match(
        s.requestsOf('lead')[1].results[0].text,
        /q: failed\nIt did not pass the evaluator polite[^]*Left out: a\.txt/,
      );
      assert.match(s.requestsOf('v')[0].prompt, /\+bob/);
    });

    it('debates for a round, each member with its own history and edits', async () => {
      const { s } = await convene(true);
      assert.equal(s.read('a.txt'), 'bob again\n');
      assert.match(s.requestsOf('q')[2].lastText, /bob says so/);
    });
  });

  it("gives a verifier the claim and the diff, but not the author's reasoning", async () => {
    const findings = [{ path: 'a.txt', line: 1, message: 'Wrong word.' }];
    const s = await scenario({
      script: {
        lead: [plan(task('a'), task('v', { specialist: 'reviewer', verifies: 'a' }))],
        a: [[think('Private doubt.'), say('Private aside.'), write('a.txt', 'the change\n'), report('The claim.')]],
        v: report('One fault.', { findings }),
      },
    });
    const { run } = await s.finish();
    const [{ text }] = s.requestsOf('v');
    assert.match(text, /The claim\.[^]*\+the change/);
    assert.ok(!text.includes('Private'));
    assert.deepEqual(run.state.subTasks.get('v').report.findings, findings);
  });

  it('loads a skill only on demand, and nothing outside its folder', async () => {
    const s = await scenario({
      files: {
        'skills/deploy/SKILL.md': '---\nname: deploy\ndescription: How to ship.\n---\nThe long text.',
        'other.txt': 'x',
      },
      definitions: { agents: { coder: { skills: ['skills/deploy'] } } },
      script: {
        lead: [[call('Skill', { skill: 'deploy' }), call('Skill', { skill: 'deploy', file: '../../other.txt' })]],
      },
    });
    await s.finish({ agent: 'coder' });
    const [first, second] = s.server.requests;
    assert.ok(
      JSON.stringify(first.body).includes('How to ship.') && !JSON.stringify(first.body).includes('The long text.'),
    );
    assert.deepEqual(
      second.results.map(({ text, isError }) => [text.includes('The long text.'), isError]),
      [
        [true, false],
        [false, true],
      ],
    );
  });
});
