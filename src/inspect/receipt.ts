/** A receipt is a signed statement of what a run was asked, what came of it, and which journal says so. */
import canonicalize from 'canonicalize';
import { createPublicKey, sign } from 'node:crypto';
import { staleFiles } from '../protocol/checks';
import { applyEvent } from '../protocol/reducer';
import { latestAttempt, plannedSubTasks } from '../protocol/select';
import { emptyRun, type RunState, type SubTask } from '../protocol/state';
import type { Run } from '../run/api';
import { journalFile } from '../run/journal';
import { readChain } from './chain';
import { patchesOf } from './changes';
import { fingerprintOf, signingKey } from './signing-key';

export const RECEIPT_FORMAT = 1;

/** The bytes under the signature: RFC 8785 JSON, so that reformatting a receipt leaves it valid. */
export const signedBytes = (statement: unknown): Buffer => Buffer.from(canonicalize(statement) ?? '');

function resultOf(state: RunState, subTask: SubTask) {
  const { id, specialist, description, status, cause, report, verdicts, attempts } = subTask;
  const { model, evidence } = latestAttempt(state, subTask) ?? {};
  const result = { id, specialist, description, status, cause, report, evidence, verdicts };
  return { ...result, model: model?.resolved, attempts: attempts.length };
}

/** Returns the receipt's text, and the fingerprint that others need to verify it. */
export async function signReceipt(
  run: Pick<Run, 'folder' | 'state'>,
  home: string,
): Promise<{ text: string; signer: string }> {
  // The state is rebuilt from the very lines whose hash is signed.
  const { events, head } = await readChain(journalFile(run.folder));
  const state = emptyRun(run.state.id);
  for (const event of events) applyEvent(state, event);
  if (state.status === 'running') throw new Error('This run is still going. Let it end, or stop it, and sign it then.');

  const statement = {
    format: RECEIPT_FORMAT,
    run: state.id,
    signedAt: new Date().toISOString(),
    task: state.task,
    followUps: events.flatMap((event) =>
      event.kind === 'messageQueued' && event.from === 'user' && event.input.text !== state.task
        ? [{ to: event.subTask, text: event.input.text }]
        : [],
    ),
    scripted: state.settings.demo === true,
    status: state.status,
    endings: state.endings,
    subTasks: plannedSubTasks(state).map((subTask) => resultOf(state, subTask)),
    checks: [...state.checks.values()].map((check) => ({ ...check, stale: staleFiles(state, check) !== undefined })),
    usage: state.usage,
    diff: await patchesOf(run.folder, state, 'exact'),
    journal: { events: events.length, head },
  };
  const key = signingKey(home);
  const publicKey = createPublicKey(key);
  const receipt = {
    statement,
    publicKey: publicKey.export({ type: 'spki', format: 'pem' }),
    signature: sign(null, signedBytes(statement), key).toString('base64'),
  };
  return { text: `${JSON.stringify(receipt, null, 2)}\n`, signer: fingerprintOf(publicKey) };
}
