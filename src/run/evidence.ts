import { OUTCOME_UNKNOWN } from '../agent/calls';
import { callsIn, transcriptOf } from '../agent/history';
import type { ChangeSummary, CommandEvidence, Evidence } from '../protocol/evidence';
import { headline } from '../protocol/format';
import type { RunState } from '../protocol/state';

interface Claim {
  /** It says that it succeeded. */
  success: boolean;
  /** Its job was to change files. */
  writer: boolean;
}

/** Taken from the journal and the layer, never from what the agent says. */
export function gatherEvidence(
  state: RunState,
  attempt: string,
  files: ChangeSummary[],
  { success, writer }: Claim,
): Evidence {
  const { entries, calls } = transcriptOf(state, attempt);
  const made = entries.flatMap((entry) => (entry.kind === 'reply' ? callsIn(entry.blocks) : []));
  const commands = made.flatMap(({ id, name, input }): CommandEvidence[] => {
    const { result, held, title } = calls.get(id) ?? {};
    if (result?.detail?.kind === 'command') {
      const { kind: _, ...command } = result.detail;
      return [command];
    }
    const wasCutShort = name === 'Bash' && title && !held && (!result || result.content === OUTCOME_UNKNOWN);
    return wasCutShort
      ? [{ command: (input as { command: string }).command, exitCode: null, view: 'unknown', confinement: '' }]
      : [];
  });
  const doubts: string[] = [];
  if (success && writer && !files.length) doubts.push('Unsupported: it reports success, but changed no file.');
  // A failure counts unless the same command passed later, or the agent changed files and ran something after it.
  const lastRuns = new Map(commands.map((run) => [run.command, run]));
  for (const { command, exitCode, view } of success ? lastRuns.values() : []) {
    const ending = exitCode === null ? 'did not finish' : `exited with ${exitCode}`;
    if (exitCode !== 0 && view === commands.at(-1)?.view)
      doubts.push(`Unsupported: it reports success, but \`${headline(command)}\` ${ending}.`);
  }
  return { files, commands, doubts };
}
