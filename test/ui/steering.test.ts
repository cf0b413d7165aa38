import assert from 'node:assert/strict';
import { call, httpError, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { detailsOf, nodeOf, nodeSays, startTask } from '../support/panel';
import { edit, report, signal } from '../support/replies';
import { onlyChanges } from '../support/review-editor';
import { composerOf, coordinate, openChat, runStatus, sendMessage, useScriptedEditor } from '../support/task-view';

const AGENTS = `
agents:
  billing:
    description: Answers questions about invoices.
    prompt: You are the billing desk.
    tools: [Read, Handoff]
  support:
    description: Fixes what is broken.
    prompt: You are the support desk.
    tools: [Read, Edit, Handoff]
  keeper:
    description: Keeps the files.
    tools: [Read, Edit]
    memory: project
evaluators:
  tested: { rubric: A test covers the change., when: manual }
`;

const SAVED_PLAN = `
version: 1
inputs: { module: null, depth: briefly }
sub_tasks: [{ id: study, specialist: explorer, description: "Study {{module}} {{depth}}." }]
`;

const worker = (id: string, more = {}) => ({ id, specialist: 'explorer', description: `Study ${id}.`, ...more });

describe('steering a run', function () {
  const { editor, model } = useScriptedEditor(this, {
    files: {
      'a.txt': 'one\n',
      '.baton/agents.yaml': AGENTS,
      '.baton/memory/keeper.md': '- Numbers are spelt out.\n',
      '.baton/plans/inputs.yaml': SAVED_PLAN,
    },
    settings: { 'baton.concurrency': 2 },
  });
  afterEach(() => assert.deepEqual(model.server.faults, []));

  it('delivers a message to one running subagent, once, at its next turn', async () => {
    const release = signal();
    model.script = async ({ tools, turn, prompt }) => {
      if (tools.includes('Plan'))
        return turn ? say('Both are studied.') : call('Plan', { sub_tasks: [worker('north'), worker('south')] });
      await release.fired;
      return turn ? report(`Studied: ${prompt.length}`) : call('Read', { file_path: 'a.txt' });
    };
    const task = await coordinate(editor(), 'Study both sides');
    await editor()
      .treeItem('Subagents', /^Study both sides, running, 2 active/)
      .waitFor();
    await editor().action(editor().treeItem('Subagents', /^north, running/), /^Message/);
    await task.getByRole('button', { name: 'Recipient: north' }).waitFor();
    await sendMessage(task, 'Mind the ice.');
    await task.getByText('Queued for its next turn').waitFor();
    await editor().screenshot('message-subagent');
    release.fire();

    await runStatus(task, 'Complete').waitFor();
    const last = (id: string) => model.server.requests.findLast(({ prompt }) => prompt.includes(`Study ${id}.`))?.text;
    assert.equal(last('north')?.split('Mind the ice.').length, 2);
    assert.doesNotMatch(last('south') ?? '', /Mind the ice/);
    await task.getByRole('button', { name: 'Back to the conversation' }).click();
    await task.getByText('Both are studied.').waitFor();
  });

  it('continues the same run with a follow-up', async () => {
    model.script = ({ text }) => say(text.includes('Both are studied.') ? 'As I said.' : 'I have forgotten.');
    const task = await editor().webview('task');
    await sendMessage(task, 'And?');
    await task.getByText('As I said.').waitFor();
  });

  it('counts a team, stops one member and retries it', async () => {
    const release = signal();
    model.script = async ({ tools, turn }) => {
      const sub_tasks = ['w1', 'w2', 'w3'].map((id) => worker(id));
      if (tools.includes('Plan')) return turn ? say('The team is done.') : call('Plan', { team: 3, sub_tasks });
      await release.fired;
      return report('Studied.');
    };
    const task = await coordinate(editor(), 'Use 3 agents');
    await task.getByText('3 requested · 2 active · 1 queued · 0 completed').waitFor();
    await editor()
      .statusBar(/2 running · /)
      .waitFor();
    await editor()
      .treeItem('Subagents', /^Use 3 agents, running, 3 requested · 2 active · 1 queued/)
      .waitFor();
    await editor().action(editor().treeItem('Subagents', /^w1, running/), /^Stop/);
    await editor()
      .treeItem('Subagents', /^w3, running/)
      .waitFor();
    await task.getByText('3 requested · 2 active · 0 queued · 0 completed · 1 stopped').waitFor();
    await task.getByRole('button', { name: 'Retry w1' }).click();
    await editor()
      .treeItem('Subagents', /^w1, waiting/)
      .waitFor();
    release.fire();
    await task.getByText('3 requested · 0 active · 0 queued · 3 completed').waitFor();
    await runStatus(task, 'Complete').waitFor();
  });

  it('pauses and resumes, reassigns one waiting sub-task and skips another', async () => {
    const release = signal();
    const sub_tasks = [
      worker('lead-in'),
      ...['moved', 'dropped'].map((id) => worker(id, { dependencies: ['lead-in'] })),
    ];
    model.script = async ({ tools, turn }) => {
      if (tools.includes('Plan')) return turn ? say('Rearranged.') : call('Plan', { sub_tasks });
      await release.fired;
      return report('Studied.');
    };
    const task = await coordinate(editor(), 'Rearrange');
    await editor()
      .treeItem('Subagents', /^dropped, waiting/)
      .waitFor();
    await editor().command('Baton: Reassign sub-task…');
    await editor().pick('Study moved.');
    await editor().pick('Fixes what is broken.');
    await editor()
      .treeItem('Subagents', /^moved, waiting, .*support/)
      .waitFor();
    await editor().command('Baton: Skip sub-task');
    await editor().pick('Study dropped.');
    await editor()
      .treeItem('Subagents', /^dropped, skipped/)
      .waitFor();

    await editor().command('Baton: Pause run');
    await editor().statusBar('Pausing').waitFor();
    release.fire();
    await runStatus(task, 'Paused').waitFor();
    assert.ok(model.server.requests.every(({ system }) => !system.includes('support desk')));
    await task.getByRole('button', { name: 'Resume' }).click();
    await task.getByText('Rearranged.').waitFor();
    assert.ok(model.server.requests.some(({ system }) => system.includes('support desk')));
    assert.ok(model.server.requests.every(({ prompt }) => !prompt.includes('Study dropped.')));
  });

  it('holds a plan until it is approved, and passes on the reason for a rejection', async () => {
    model.script = ({ tools, turn, results }) => {
      if (!tools.includes('Plan')) return report('Studied.');
      if (turn === 0) return call('Plan', { sub_tasks: [worker('wide')] });
      return results[0]?.text.includes('Too wide') ? call('Plan', { sub_tasks: [worker('narrow')] }) : say('Done.');
    };
    await editor().command('Baton: New task');
    const task = await editor().webview('task');
    await task.getByRole('button', { name: 'Plan first' }).click();
    await task.getByRole('button', { name: 'Plan first', pressed: true }).waitFor();
    const before = model.server.requests.length;
    await sendMessage(task, 'Study it');
    await task.getByRole('button', { name: 'Reject…' }).click();
    await editor().page.keyboard.insertText('Too wide');
    await editor().page.keyboard.press('Enter');
    await editor()
      .treeItem('Subagents', /^narrow, waiting/)
      .waitFor();
    await editor().screenshot('held-plan');
    assert.ok(model.server.requests.slice(before).every(({ tools }) => tools.includes('Plan')));
    await task.getByRole('button', { name: 'Approve' }).click();
    await runStatus(task, 'Complete').waitFor();
  });

  it('saves a plan and runs it again with no planning call', async () => {
    await editor().command('Baton: Save plan…');
    await eventually(async () => assert.match(await editor().quickInput.inputValue(), /study-it\.yaml$/));
    await editor().quickInput.press('Enter');
    await editor().page.locator('.editor-instance').getByText('narrow').first().waitFor();
    await eventually(() => assert.match(editor().read('.baton/plans/study-it.yaml'), /narrow/));

    model.script = ({ tools }) => (tools.includes('Report') ? report('Studied again.') : say('Done again.'));
    const before = model.server.requests.length;
    await editor().command('Baton: Run saved plan…');
    await editor().pick('study-it.yaml');
    await editor()
      .treeItem('Subagents', /^Run the saved plan study-it.yaml, complete/)
      .waitFor();
    assert.match(model.server.requests[before]?.prompt ?? '', /Study narrow\./);
    await editor().screenshot('saved-plan');
  });

  it("asks for a saved plan's inputs, and offers their defaults", async () => {
    await editor().command('Baton: Run saved plan…');
    await editor().pick('inputs.yaml');
    await editor().answer('"module"', 'the parser');
    await eventually(async () => assert.equal(await editor().quickInput.inputValue(), 'briefly'));
    await editor().quickInput.press('Enter');
    await editor()
      .treeItem('Subagents', /^Run the saved plan inputs.yaml, complete/)
      .waitFor();
    assert.match(model.server.requests.at(-1)?.prompt ?? '', /Study the parser briefly\./);
  });

  it('goes on talking beside a background sub-task and a second live run', async () => {
    const release = signal();
    model.script = async ({ tools, turn, prompt, text, lastText }) => {
      if (!tools.includes('Plan')) {
        await release.fired;
        return report('The long study is over.');
      }
      if (!turn)
        return call('Plan', { sub_tasks: [worker('long', { background: prompt.includes('Take your time') })] });
      if (text.includes('The long study is over.')) return say('It has ended.');
      return say(lastText.includes('Meanwhile?') ? 'Still here.' : 'It goes on behind.');
    };
    const task = await coordinate(editor(), 'Take your time');
    await task.getByText('It goes on behind.').waitFor();
    await sendMessage(task, 'Meanwhile?');
    await task.getByText('Still here.').waitFor();
    await coordinate(editor(), 'Another study');
    await editor().statusBar('2 running').waitFor();
    release.fire();
    await editor()
      .treeItem('Subagents', /^Another study, complete/)
      .waitFor();
    await editor()
      .treeItem('Subagents', /^Take your time, complete/)
      .waitFor();
    await editor().command('Baton: Open run…');
    await editor().pick('Take your time');
    await task.getByText('Still here.').waitFor();
    await task.getByText('It has ended.').waitFor();
  });

  it('skips and reassigns from the panel', async () => {
    const release = signal();
    const sub_tasks = [worker('stuck', { on_failure: 'degradable' }), worker('spare', { dependencies: ['stuck'] })];
    model.script = async ({ tools, turn }) => {
      if (tools.includes('Plan')) return turn ? say('Done.') : call('Plan', { sub_tasks });
      await release.fired;
      return tools.includes('Edit') ? report('Mended.') : report('It needs an edit.', { status: 'blocked' });
    };
    await editor().command('View: Close All Editors');
    const panel = await startTask(editor(), 'Try it twice');
    await nodeOf(panel, 'spare').click();
    await detailsOf(panel).getByRole('button', { name: /^Skip/ }).click();
    await nodeSays(panel, 'spare', /Skipped/);
    release.fire();
    await panel.getByRole('status').getByText('Partial').waitFor();
    await nodeOf(panel, 'stuck').click();
    await detailsOf(panel)
      .getByRole('button', { name: /^Reassign/ })
      .click();
    await editor().pick('support');
    await detailsOf(panel).getByRole('group', { name: 'Report' }).getByText('Mended.').waitFor();
  });

  it('opens the panel beside a file, and shows a retry, a compaction, memory and a judge', async () => {
    const planned = signal();
    const findings = [
      { path: 'a.txt', line: 2, message: 'Three is missing.' },
      { path: '.baton/agents.yaml', line: 4, message: 'Billing cannot count.' },
    ];
    const work = [
      httpError(529),
      { blocks: [edit('a.txt', 'one', 'two')], usage: { input: 300_000 } },
      say('I changed a.txt.'),
      report('Changed.', { findings }),
    ];
    const sub_tasks = [worker('count', { specialist: 'keeper', files: ['a.txt'] })];
    model.script = async ({ tools, turn }) => {
      if (tools.includes('Remember')) return call('Remember', { facts: ['Two follows one.'] });
      if (tools.includes('Verdict'))
        return call('Verdict', { feedback: 'No test.', intent_met: false, grounded: true });
      if (!tools.includes('Plan')) return work.shift()!;
      await planned.fired;
      return turn ? say('Counted.') : call('Plan', { sub_tasks });
    };
    const { page } = editor();
    await editor().command('View: Close All Editors');
    const task = await coordinate(editor(), 'Count on');
    await runStatus(task, 'Running').waitFor();
    await editor().openFile('a.txt');
    const typing = page.locator('.editor-instance .monaco-editor.focused');
    await typing.waitFor();
    planned.fire();
    const panel = await editor().webview('panel');
    await panel.getByRole('status').getByText('Complete').waitFor();
    assert.ok(await typing.isVisible(), 'the panel took the focus or covered the file');

    await editor().command('View: Join All Editor Groups');
    await editor().command('Baton: Show run');
    await nodeOf(panel, 'count').click();
    const details = detailsOf(panel);
    await details.getByText(/529.*Trying again/).waitFor();
    await details.getByText('History compacted').waitFor();
    await details.getByRole('button', { name: 'Memory', exact: true }).click();
    await details.getByText('Numbers are spelt out.').waitFor();
    await details.getByRole('button', { name: 'Evaluate' }).click();
    await nodeSays(panel, 'count', /Failed tested/);
    const attempts = details.getByRole('combobox', { name: 'Attempt' });
    await attempts.selectOption({ label: 'Memory update' });
    await details.getByText('Two follows one.').waitFor();
    await attempts.selectOption({ label: 'Evaluation by tested' });
    await details.getByRole('button', { name: 'Verdict', exact: true }).waitFor();
    await details.getByText('tested failed').waitFor();
    await editor().screenshot('panel-judge');
  });

  it('goes from a change to its moment in the transcript, and back', async () => {
    await onlyChanges(editor());
    await editor()
      .treeItem('Changes', /^a\.txt, modified/)
      .click();
    await editor().page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await editor().command('Baton: Show change in transcript');
    const details = detailsOf(await editor().webview('panel'));
    await details.locator('.revealed').getByText('Edit a.txt').waitFor();
    await details.getByRole('button', { name: 'View changes' }).click();
    await editor().page.locator('.multiDiffEntry .modified').getByText('two').waitFor();
    await editor().command('View: Close All Editors');
  });

  it('goes from a finding to its line, and from a verdict to its sub-task', async () => {
    for (const [finding, tab, line] of [
      [/^Three is missing/, 'a.txt (proposed)', 'Ln 2,'],
      [/^Billing cannot count/, 'agents.yaml', 'Ln 4,'],
    ] as const) {
      await editor().treeItem('Changes', finding).click();
      await editor().page.locator('.tab.active', { hasText: tab }).waitFor();
      await editor().statusBar(line).waitFor();
    }
    await editor()
      .treeItem('Changes', /^tested failed count/)
      .click();
    const details = detailsOf(await editor().webview('panel'));
    await details.getByRole('group', { name: 'Verdicts' }).getByText('No test.').waitFor();
    await editor().screenshot('verdict-row');
    await editor().command('View: Close All Editors');
    await onlyChanges(editor(), false);
  });

  it('keeps a direct chat through a handoff and a reload', async () => {
    model.script = ({ system, text, lastText }) => {
      if (system.includes('billing desk')) return call('Handoff', { agent: 'support', reason: 'It is a fault.' });
      const remembered = text.includes('Invoice 7') ? 'invoice 7' : 'nothing';
      return say(lastText.includes('Still there?') ? `Still on ${remembered}.` : `Support has ${remembered}.`);
    };
    let task = await openChat(editor(), 'billing');
    await sendMessage(task, 'Invoice 7 will not open');
    await task.getByText('billing handed the chat to support').waitFor();
    await task.getByText('Support has invoice 7.').waitFor();
    await task.getByRole('button', { name: 'Recipient: support' }).waitFor();
    assert.ok(model.server.requests.at(-1)?.tools.includes('Edit'));
    await editor().screenshot('handoff');

    await editor().command('Baton: New task');
    await task.getByText('Chat with support').waitFor();
    await editor().reload();
    await editor().command('Baton: Chat with agent…');
    await editor().pick('support');
    task = await editor().webview('task');
    await task.getByText('Support has invoice 7.').waitFor();
    await sendMessage(task, 'Still there?');
    await task.getByText('Still on invoice 7.').waitFor();
    assert.equal(await composerOf(task).inputValue(), '');
  });
});
