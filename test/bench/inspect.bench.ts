import { runAsMarkdown } from '../../src/inspect/markdown';
import { signReceipt } from '../../src/inspect/receipt';
import { sendTraces } from '../../src/inspect/traces';
import type { EventBody, Origin } from '../../src/protocol/events';
import { noUsage } from '../../src/protocol/usage';
import { figure, ratio, time } from '../support/bench';
import { startCollector } from '../support/collector';
import { storedRun } from '../support/stored-run';

function subTask(id: string): (EventBody & Origin)[] {
  const report = { status: 'complete', summary: 'Changed the **handler** and its test.' } as const;
  const turns = Array.from({ length: 10 }, (_, turn): EventBody[] => {
    const call = `${id}-${turn}`;
    const blocks = [
      { type: 'text', text: 'I will read `a.ts` next.' } as const,
      { type: 'tool_use', id: call, name: 'Read', input: {} } as const,
    ];
    return [
      { kind: 'replied', blocks, stop: 'tool_use', usage: noUsage() },
      { kind: 'toolStarted', call, title: 'Read a.ts' },
      { kind: 'toolEnded', call, result: { content: 'const a = 1;\n'.repeat(200) } },
    ];
  });
  const events: EventBody[] = [
    {
      kind: 'subTaskAdded',
      plan: 'p1',
      spec: { id, specialist: 'coder', description: 'Do it.', dependencies: [], files: [], onFailure: 'required' },
    },
    { kind: 'attemptStarted', role: 'worker', model: { resolved: 'anthropic/m' } },
    ...turns.flat(),
    { kind: 'attemptEnded', status: 'complete', report, evidence: { files: [], commands: [], doubts: [] } },
    { kind: 'subTaskEnded', status: 'complete', report },
  ];
  return events.map((event) => ({ ...event, subTask: id, attempt: id, agent: 'coder' }));
}

const runOf = (count: number) =>
  storedRun('Task', [
    { kind: 'planOpened', plan: 'p1' },
    ...Array.from({ length: count }, (_, index) => subTask(`t${index}`)).flat(),
    { kind: 'runEnded', status: 'complete', answer: 'Done.', gaps: [] },
  ]);

const [usual, large] = [await runOf(50), await runOf(500)];
const stub = await startCollector();
const exports = {
  Markdown: runAsMarkdown,
  Receipt: (run: typeof usual) => signReceipt(run, run.folder),
  Traces: (run: typeof usual) => sendTraces(run, { url: stub.url, protocol: 'http/protobuf' }, 'all'),
};
for (const [name, work] of Object.entries(exports)) {
  const [base, tenfold] = [await time(() => work(usual), 3), await time(() => work(large), 3)];
  figure(`${name}, 500 sub-tasks of 10 turns`, tenfold);
  ratio(`${name}, 500 sub-tasks against 50`, tenfold, base, { atMost: 20 });
}
stub.close();
