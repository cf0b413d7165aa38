import { createPublicKey, verify, type KeyObject } from 'node:crypto';
import * as z from 'zod';
import { headline, messageOf, plural } from '../protocol/format';
import type { Engine } from '../run/engine';
import { journalFile } from '../run/journal';
import { decodeText } from '../staging/text';
import { readChain } from './chain';
import { RECEIPT_FORMAT, signedBytes } from './receipt';
import { fingerprintOf, ownFingerprint } from './signing-key';

const envelopeSchema = z.strictObject({
  statement: z.looseObject({ format: z.number() }),
  publicKey: z.string(),
  signature: z.string(),
});

const statementSchema = z.object({
  run: z.string(),
  task: z.string(),
  status: z.string(),
  signedAt: z.string(),
  scripted: z.boolean(),
  journal: z.object({ events: z.int().min(1), head: z.string() }),
});

export interface VerifyOptions {
  home: string;
  /** The fingerprint that the signer must have. By default, it is that of the user's own key. */
  signer?: string;
  /** The path of a run's journal, if it is at hand. */
  journalOf(run: string): Promise<string | undefined>;
}

export interface Verification {
  /** Anyone can make a key, so a sound receipt from a `stranger` proves nothing yet. */
  verdict: 'valid' | 'invalid' | 'stranger';
  /** Sentences for the user. The first one gives the verdict. */
  findings: string[];
}

/** The journal of one of this workspace's runs, if it is stored. */
export async function storedJournal(engine: Engine, run: string): Promise<string | undefined> {
  const stored = (await engine.list()).some(({ id }) => id === run);
  return stored ? journalFile((await engine.open(run)).folder) : undefined;
}

async function parseEnvelope(bytes: Uint8Array): Promise<z.infer<typeof envelopeSchema> & { key: KeyObject }> {
  try {
    const envelope = envelopeSchema.parse(JSON.parse((await decodeText(bytes))?.text ?? ''));
    return { ...envelope, key: createPublicKey(envelope.publicKey) };
  } catch (cause) {
    throw new Error('This is not a receipt, or it is incomplete. Choose a file that `baton receipt` wrote.', { cause });
  }
}

/** Returns what the journal confirms, and throws if it is not the one that was signed. */
async function compareJournal(file: string | undefined, signed: { events: number; head: string }): Promise<string> {
  if (!file) return "The run's journal is not stored here, so it was not compared.";
  const { head, later } = await readChain(file, signed.events);
  if (head !== signed.head) throw new Error(`The journal ${file} is not the one that was signed.`);
  const since = later ? ` It has ${plural(later, 'later event')}, which the receipt does not cover.` : '';
  return `The journal's first ${plural(signed.events, 'event')} match.${since}`;
}

const invalid = (cause: string): Verification => ({
  verdict: 'invalid',
  findings: ['The receipt is not valid.', cause],
});

export async function verifyReceipt(bytes: Uint8Array, options: VerifyOptions): Promise<Verification> {
  const { statement, key, signature } = await parseEnvelope(bytes);
  if (statement.format > RECEIPT_FORMAT) {
    throw new Error(`This receipt is from a newer Baton (format ${statement.format}). Update Baton to verify it.`);
  }
  const intact =
    key.asymmetricKeyType === 'ed25519' && verify(null, signedBytes(statement), key, Buffer.from(signature, 'base64'));
  const { data } = statementSchema.safeParse(statement);
  if (!intact || !data)
    return invalid('Its signature does not fit its content, so it was changed after it was signed.');

  const signer = fingerprintOf(key);
  const expected = options.signer?.trim().toLowerCase();
  if (expected !== undefined && signer !== expected) return invalid(`It was signed by ${signer}, not by ${expected}.`);
  if (expected === undefined && signer !== ownFingerprint(options.home)) {
    const findings = [
      'The receipt was signed by a key that is not yours.',
      'Ask the signer for their fingerprint, and verify it against that.',
    ];
    return { verdict: 'stranger', findings };
  }

  try {
    const findings = [
      'The receipt is valid.',
      `${expected ? `The key ${signer}` : 'Your key'} signed it at ${data.signedAt}.`,
      `Run ${data.run}${data.scripted ? ', a scripted demo,' : ''} was ${data.status}: ${headline(data.task)}`,
      await compareJournal(await options.journalOf(data.run), data.journal),
    ];
    return { verdict: 'valid', findings };
  } catch (error) {
    return invalid(messageOf(error));
  }
}
