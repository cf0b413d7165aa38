import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { call, pause, say, think, type ScriptedReply } from '../../src/testing/scripted-reply';
import type { ScriptedRequest } from '../../src/testing/scripted-request';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { eventually, useEditor } from '../support/editor';
import {
  accessibilityFaults,
  detailsOf,
  entry,
  inOneScenario,
  jobOf,
  nodeOf,
  nodeSays,
  startTask,
} from '../support/panel';
import { report, signal } from '../support/replies';

const AGENTS = `
agents:
  squad: { description: Leads a team., fleet: [explorer] }
  jury:
    description: Decides together.
    panel: { members: [optimist, sceptic], resolver: chair }
  optimist: { description: Sees the good., tools: [Read] }
  sceptic: { description: Sees the bad., tools: [Read] }
  chair: { description: Weighs answers., prompt: You chair the jury., tools: [Read] }
checks:
  syntax: node --check src/sum.js
evaluators:
  documented: { command: "echo sum has no comment; exit 1", when: manual }
`;

const PLAN = [
  entry('fix', 'coder', 'Make `sum` in **src/sum.js** add its arguments.', {
    files: ['src/sum.js'],
    writes: ['src/**'],
  }),
  entry('idle', 'coder', 'Write the docs.', { writes: ['docs/**'] }),
  entry('squad', 'squad', 'Survey the project.'),
  entry('review', 'reviewer', 'Check the fix.', { dependencies: ['fix'], verifies: 'fix', on_failure: 'optional' }),
  entry('scan', 'explorer', 'Scan {item}.', {
    dependencies: ['fix'],
    for_each: ['README.md', 'src/sum.js', 'package.json'],
  }),
  entry('routed', 'coder', 'Act on the review.', {
    dependencies: ['review'],
    route: {
      on: 'review',
      cases: [
        { status: 'failed', skip: true },
        { contains: 'minor', specialist: 'explorer' },
      ],
    },
  }),
  entry('jury', 'jury', 'Is it ready?', { dependencies: ['scan'] }),
];

describe('evidence and patterns in the run panel', function () {
  inOneScenario(this);
  const midway = signal();
  let server: Awaited<ReturnType<typeof startScriptedServer>>;
  let panel: FrameLocator;

  function script(request: ScriptedRequest): ScriptedReply {
    const first = request.turn === 0;
    if (request.system.includes('You chair'))
      return report('It is ready.', { dissent: ['sceptic: there is no test.'] });
    switch (jobOf(request)) {
      case undefined:
        return first ? call('Plan', { context: 'Keep the style.', sub_tasks: PLAN }) : say('`sum` now adds.');
      case 'fix':
        if (request.lastText.includes('Add a comment'))
          return [
            call('Edit', { file_path: 'src/sum.js', old_string: 'a + b;', new_string: 'a + b; // Adds.' }),
            report('Commented.'),
          ];
        if (!first) return report('`sum` subtracted. It now **adds**.');
        return [
          think('The operator is wrong.'),
          say('The function subtracts, so I will:\n\n1. change the operator\n2. check the syntax'),
          call('Edit', { file_path: 'src/sum.js', old_string: 'a - b', new_string: 'a + b' }),
          call('Bash', { command: 'node --check src/sum.js' }),
        ];
      case 'review':
        return [
          pause(midway.fired),
          report('One minor point.', { findings: [{ path: 'src/sum.js', line: 2, message: 'Strings are joined.' }] }),
        ];
      case 'squad': {
        const inner = [
          entry('list', 'explorer', 'List files.'),
          entry('read', 'explorer', 'Read them.', { dependencies: ['list'] }),
        ];
        return first ? call('Plan', { context: '', sub_tasks: inner }) : report('Surveyed.');
      }
      default:
        return report('Done.');
    }
  }

  const editor = useEditor(this, async () => {
    server = await startScriptedServer(script);
    const files = { '.baton/agents.yaml': AGENTS, 'src/sum.js': 'function sum(a, b) {\n  return a - b;\n}\n' };
    return { env: server.env, files, size: { width: 1500, height: 900 } };
  });
  after(() => server.close());

  const section = (name: string) => detailsOf(panel).getByRole('group', { name });

  /** Allows whatever the run asks, until `done` holds. */
  async function allowUntil(done: () => Promise<boolean>): Promise<void> {
    const allow = (await editor().webview('task')).getByRole('button', { name: /^(Once|This run)$/ }).first();
    await eventually(async () => {
      if (await allow.isVisible()) await allow.click({ timeout: 2000 });
      assert.ok(await done());
    });
  }

  it('says what to do when there is no run', async () => {
    await editor().command('Baton: Show run');
    panel = await editor().webview('panel');
    await panel.getByRole('button', { name: 'Coordinate task' }).waitFor();
    assert.deepEqual(await accessibilityFaults(panel), []);
  });

  it('shows who waits for the user', async () => {
    panel = await startTask(editor(), 'Fix sum and have it checked');
    await panel.getByText('Answer in the Task view').waitFor();
    await allowUntil(() => panel.getByRole('treeitem', { name: /^review, Running/ }).isVisible());
    await nodeOf(panel, 'fix').click();
    await section('Evidence').waitFor();
    await editor().screenshot('panel-running');
    midway.fire();
    await allowUntil(() => panel.getByRole('status').getByText('Complete').isVisible());
  });

  it('puts files, commands and checks beside a report', async () => {
    await section('Report').getByText('It now adds.').waitFor();
    await section('Evidence').getByRole('button', { name: 'src/sum.js' }).waitFor();
    await section('Evidence').getByText('exit 0').waitFor();
    await section('Checks')
      .getByRole('button', { name: /syntax passed/ })
      .waitFor();
    assert.equal(await detailsOf(panel).getByText('stale').count(), 0);
  });

  it('evaluates on request, and shows the verdict', async () => {
    await panel.getByRole('button', { name: 'Evaluate' }).click();
    await allowUntil(() => section('Verdicts').getByText('documented failed').isVisible());
    await section('Verdicts').getByText('sum has no comment').waitFor();
    await nodeSays(panel, 'fix', /Failed documented/);
  });

  it('has no serious accessibility fault in any theme', async () => {
    for (const theme of ['light', 'high-contrast', 'dark'] as const) {
      await editor().setTheme(theme);
      await editor().screenshot(`panel-${theme}`);
      assert.deepEqual(await accessibilityFaults(panel), [], theme);
    }
  });

  it('marks a writer that claims success with no change', async () => {
    await nodeOf(panel, 'idle').click();
    await section('Evidence').getByRole('img', { name: 'warning' }).waitFor();
    await section('Evidence').getByText('No file changed.').waitFor();
  });

  it('folds a group, and unfolds it', async () => {
    await nodeSays(panel, 'scan', /3 of 3 completed/);
    assert.equal(await nodeOf(panel, 'scan#2').count(), 0);
    await nodeOf(panel, 'scan').press('Enter');
    await nodeSays(panel, 'scan#2', /src\/sum\.js, Complete/);
    await detailsOf(panel)
      .getByRole('button', { name: /package\.json/ })
      .click();
    await section('Brief').getByText('Scan package.json.').waitFor();
  });

  it('draws a route’s decision, a sub-coordinator’s plan and a panel’s dissent', async () => {
    await nodeSays(panel, 'routed', /route: says “minor” → explorer/);
    await nodeSays(panel, 'squad/read', /after squad\/list/);
    assert.equal(await nodeOf(panel, 'squad/read').getAttribute('aria-level'), '2');
    await nodeSays(panel, 'jury', /The panel did not agree/);
    await nodeOf(panel, 'jury').click();
    await section('Dissent').getByText('sceptic: there is no test.').waitFor();
    await editor().screenshot('panel-nested');
  });

  it('marks evidence stale once a message has changed the proposal', async () => {
    await nodeOf(panel, 'fix').click();
    await detailsOf(panel).getByRole('button', { name: 'Message' }).click();
    const composer = (await editor().webview('task')).getByRole('textbox', { name: /fix/ });
    await composer.fill('Add a comment');
    await composer.press('Enter');
    await section('Report').getByText('Commented.').waitFor();
    await section('Evidence').getByText('stale').waitFor();
  });

  it('stacks its panes in a narrow tab, with nothing out of reach', async () => {
    await editor().resizeSideBar(1050);
    await panel.locator('.split.above').waitFor();
    await editor().screenshot('panel-narrow');
    const outside = await panel
      .locator('.run-header button, .detail-head button')
      .evaluateAll(
        (buttons) => buttons.filter((button) => button.getBoundingClientRect().right > window.innerWidth).length,
      );
    assert.equal(outside, 0);
    await editor().resizeSideBar(300);
  });

  it('opens the line of a finding', async () => {
    await nodeOf(panel, 'review').click();
    await section('Findings').getByRole('button', { name: 'src/sum.js:2' }).click();
    await editor().page.locator('.monaco-diff-editor').waitFor();
    await editor().statusBar('Ln 2').waitFor();
    assert.deepEqual(server.faults, []);
  });
});
