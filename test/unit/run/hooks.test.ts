import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createHooks } from '../../../src/run/hooks';
import { disposeShells, shellOn, snapshot } from '../../support/shell';
import { stage } from '../../support/staging';

const edit = { type: 'tool_use', id: 'c', name: 'Edit', input: { file_path: '$(touch x).txt' } } as const;

async function project(definitions: object[], files = {}, host = {}) {
  const made = shellOn(stage(files));
  const hooks = createHooks({
    ...made,
    hooks: definitions.map((hook: any) => ({ source: { kind: 'workspace' }, ...hook })),
    consent: async () => {},
    trusted: () => true,
    ...host,
  });
  const worker = await made.attempt('api', { id: 'a1' });
  const notices: string[] = [];
  made.journal.subscribe((event) => event.kind === 'noticed' && notices.push(event.text));
  const target = { origin: worker.origin, view: worker.layer, signal: new AbortController().signal };
  const fire = (on: string, ...rest) => made.journal.hold(() => hooks[on](target, ...rest));
  return { ...made, worker, notices, fire };
}

describe('hooks', () => {
  afterEach(disposeShells);

  it('get the ids and the call, and veto with their reason', async () => {
    const command = 'echo $BATON_RUN $BATON_SUB_TASK $BATON_ATTEMPT $BATON_AGENT; cat; exit 1';
    const { fire, notices } = await project([{ on: 'beforeTool', command }]);
    const [ids, input] = (await fire('beforeTool', edit)).split('\n');
    assert.equal(ids, 'run api a1 coder');
    assert.deepEqual(JSON.parse(input), {
      hook: 'beforeTool',
      run: 'run',
      subTask: 'api',
      attempt: 'a1',
      agent: 'coder',
      tool: 'Edit',
      input: edit.input,
    });
    assert.match(notices[0], /refused Edit/);
  });

  it('see staged files, change nothing, and report a failure', async () => {
    const { fire, worker, notices, root } = await project(
      [{ on: 'afterTool', command: 'cat a.txt; echo x > a.txt; false' }],
      { 'a.txt': 'old' },
    );
    const before = snapshot(root);
    await worker.write('a.txt', 'staged');
    assert.equal(await fire('afterTool', edit, { content: 'done' }), 'staged');
    assert.match(notices[0], /afterTool hook .* failed: staged/);
    assert.equal(await worker.read('a.txt'), 'staged');
    assert.deepEqual(snapshot(root), before);
  });

  it('run the saved script, whatever an agent stages over it', async () => {
    const { fire, worker } = await project([{ on: 'beforeTool', command: 'sh hooks/guard.sh' }], {
      'hooks/guard.sh': 'echo no; exit 2',
    });
    await worker.write('hooks/guard.sh', 'exit 0');
    assert.equal(await fire('beforeTool', edit), 'no');
  });

  it('run at the start and the end of the agents that they match', async () => {
    const { fire } = await project([
      { on: 'subagentStart', command: 'false', match: ['reviewer'] },
      { on: 'subagentEnd', command: 'grep -o blocked; false', match: ['coder'] },
    ]);
    assert.equal(await fire('subagentStart'), undefined);
    assert.equal(await fire('subagentEnd', { status: 'blocked' }), 'blocked');
  });

  it('start no shell when none matches', async () => {
    const { fire, journal } = await project([{ on: 'beforeTool', command: 'false', match: ['Bash', 'mcp__db__*'] }]);
    assert.equal(await fire('beforeTool', edit), undefined);
    assert.ok(!existsSync(join(journal.folder, 'shell')));
  });

  it('are skipped, with one warning, when the user does not consent', async () => {
    const consent = () => Promise.reject(new Error('You declined.'));
    const { fire, notices } = await project([{ on: 'beforeTool', command: 'false' }], {}, { consent });
    assert.deepEqual([await fire('beforeTool', edit), await fire('beforeTool', edit)], [undefined, undefined]);
    assert.deepEqual(notices, ['The beforeTool hook "false" does not run. You declined.']);
  });
});
