import assert from 'node:assert/strict';
import { generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signedBytes, signReceipt } from '../../../src/inspect/receipt';
import { storedJournal, verifyReceipt, type VerifyOptions } from '../../../src/inspect/verify';
import type { Run } from '../../../src/run/api';
import { journalFile } from '../../../src/run/journal';
import { openSample, type Sample } from '../../support/demo';
import { storedRun } from '../../support/stored-run';

describe('a receipt', () => {
  let sample: Sample;
  let run: Run;
  let text: string;
  let signer: string;

  before(async () => {
    sample = await openSample();
    run = await sample.play();
    ({ text, signer } = await signReceipt(run, sample.home));
  });
  after(() => sample.close());

  async function verify(receipt: string | Buffer = text, options: Partial<VerifyOptions> = {}) {
    const journalOf = (id: string) => storedJournal(sample.engine, id);
    const { verdict, findings } = await verifyReceipt(Buffer.from(receipt), {
      home: sample.home,
      journalOf,
      ...options,
    });
    return `${verdict}: ${findings.join(' ')}`;
  }

  function withJournal(change: (lines: string[]) => string[]) {
    const copy = join(sample.home, 'copy.jsonl');
    writeFileSync(copy, change(readFileSync(journalFile(run.folder), 'utf8').split('\n')).join('\n'));
    return verify(text, { journalOf: async () => copy });
  }

  it('states the task, results, checks and diff, and verifies against the journal', async () => {
    const { statement } = JSON.parse(text);
    assert.equal(statement.task, run.state.task);
    assert.deepEqual(statement.followUps, []);
    assert.deepEqual(statement.subTasks[0].evidence.files, [{ path: 'src/budgets.js', kind: 'added' }]);
    assert.equal(statement.checks[0].status, 'passed');
    assert.deepEqual(statement.diff, { applied: [], proposed: await run.review.patch() });
    assert.match(await verify(), /^valid: .*Your key .*scripted demo.*events match\.$/);
  });

  it('keeps the private key to the user', function () {
    if (process.platform === 'win32') this.skip();
    assert.equal(statSync(join(sample.home, 'receipt-key.pem')).mode & 0o777, 0o600);
    assert.doesNotMatch(text, /PRIVATE/);
  });

  it('stays valid with other key order, line ends or encoding', async () => {
    const { statement, ...rest } = JSON.parse(text);
    const reordered = JSON.stringify({ ...rest, statement: Object.fromEntries(Object.entries(statement).reverse()) });
    const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
    for (const saved of [reordered, windows, Buffer.from(windows, 'utf16le')])
      assert.match(await verify(saved), /^valid/);
  });

  it('is invalid once any field is changed', async () => {
    for (const field of Object.keys(JSON.parse(text).statement)) {
      const receipt = JSON.parse(text);
      receipt.statement[field] = 0;
      assert.match(await verify(JSON.stringify(receipt)), /^invalid: .*changed after/, field);
    }
  });

  it("passes for someone else only with the signer's fingerprint", async () => {
    const elsewhere = { home: join(sample.home, 'other'), journalOf: async () => undefined };
    assert.match(await verify(text, elsewhere), /^stranger/);
    assert.match(await verify(text, { ...elsewhere, signer: signer.toUpperCase() }), /^valid: .*not compared/);
  });

  it('does not pass when it is signed again with another key', async () => {
    const { publicKey, privateKey } = generateKeyPairSync('ed25519');
    const { statement } = JSON.parse(text);
    const signature = sign(null, signedBytes(statement), privateKey).toString('base64');
    const other = JSON.stringify({
      statement,
      signature,
      publicKey: publicKey.export({ type: 'spki', format: 'pem' }),
    });
    assert.match(await verify(other), /^stranger/);
    assert.match(await verify(other, { signer }), /^invalid: .*not by/);
  });

  it('notices a journal with a line changed, dropped or cut off', async () => {
    const edit = (at: number) => (lines: string[]) => lines.with(at, lines.at(at)!.replace('"at":', '"at":1'));
    assert.match(await withJournal(edit(4)), /^invalid: .*line 6/);
    assert.match(await withJournal(edit(-2)), /^invalid: .*not the one/);
    assert.match(await withJournal((lines) => lines.toSpliced(4, 1)), /^invalid: .*line 5/);
    assert.match(await withJournal((lines) => lines.slice(0, 20)), /^invalid: .*not the one/);
  });

  it('names a file that is no receipt, or one of a newer format', async () => {
    for (const bad of ['', '{}', text.slice(0, 500)]) await assert.rejects(verify(bad), /not a receipt/);
    await assert.rejects(verify(text.replace('"format": 1', '"format": 2')), /newer Baton/);
  });

  it('is refused for a run that is going, or whose journal was edited', async () => {
    const going = await storedRun('Task', [{ kind: 'noticed', severity: 'info', text: 'Busy' }]);
    await assert.rejects(signReceipt(going, sample.home), /still going/);
    const file = journalFile(going.folder);
    writeFileSync(file, readFileSync(file, 'utf8').replace('Task', 'Other'));
    await assert.rejects(signReceipt(going, sample.home), /was changed/);
  });

  it('outlives Apply, after which a new one covers the applied diff', async () => {
    await run.review.apply({});
    assert.match(await verify(), /^valid: .*later events?, which the receipt does not cover/);
    const next = await signReceipt(run, sample.home);
    assert.equal(next.signer, signer);
    assert.deepEqual(JSON.parse(next.text).statement.diff, {
      applied: [JSON.parse(text).statement.diff.proposed],
      proposed: '',
    });
  });
});
