import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { text } from '../../src/protocol/conversation';
import { noUsage } from '../../src/protocol/usage';
import { openJournal } from '../../src/run/journal';

const FILE = 'export const aLineOfOrdinaryLength = compute(1, 2);\n'.repeat(40);

/** Gives a sub-task of the stored run an attempt with a long transcript, as no script could in good time. */
export async function lengthenTranscript(home: string, subTask: string, entries: number): Promise<void> {
  const file = readdirSync(home, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('.jsonl'))!;
  const folder = dirname(join(home, file));
  const journal = openJournal(folder, basename(folder));
  await journal.hold(() => {
    const { model, prompt } = [...journal.state.attempts.values()].find((attempt) => attempt.subTask === subTask)!;
    const origin = { subTask, attempt: 'long', agent: 'explorer' };
    journal.emit({ kind: 'attemptStarted', role: 'worker', model, ...origin });
    journal.emit({ kind: 'promptChosen', prompt: prompt!, ...origin });
    journal.emit({ kind: 'prompted', blocks: [text(`Job ${subTask}: Read on.`)], ...origin });
    for (let n = 1; n < entries; n++) {
      const id = `call${n}`;
      const blocks = [
        text(`Step **${n}**.`),
        { type: 'tool_use' as const, id, name: 'Read', input: { file_path: 'a' } },
      ];
      journal.emit({ kind: 'replied', blocks, stop: 'tool_use', usage: noUsage(), ...origin });
      journal.emit({ kind: 'toolStarted', call: id, title: 'Read a', ...origin });
      journal.emit({ kind: 'toolEnded', call: id, result: { content: FILE }, ...origin });
    }
    const ending = { status: 'complete', report: { status: 'complete', summary: 'The long read is over.' } } as const;
    journal.emit({ kind: 'attemptEnded', evidence: { files: [], commands: [], doubts: [] }, ...ending, ...origin });
    journal.emit({ kind: 'subTaskEnded', subTask, ...ending });
    journal.emit({ kind: 'resultsDelivered', subTasks: [subTask] });
  });
}
