import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { hashLine, journalFile, openJournal } from '../../../src/run/journal';
import { scratchFolder } from '../../support/files';
import { blocked, plan, scenario, task, useScenarios } from '../../support/scenario';

const note = (text: string) => ({ kind: 'noticed' as const, severity: 'info' as const, text });
const notes = (journal) => journal.state.notices.map(({ text }) => text);
/** State as JSON would hold it, without what only live events set. */
const stored = (state) =>
  JSON.parse(
    JSON.stringify(state, (key, value) =>
      key === 'action' ? undefined : value instanceof Map || value instanceof Set ? [...value] : value,
    ),
  );

describe('the journal', () => {
  useScenarios();
  const fresh = () => scratchFolder('journal');

  it('keeps every whole line, and an unbroken chain, wherever a crash cuts it', async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.string({ unit: 'binary' }), { minLength: 1 }), fc.nat(), async (texts, cut) => {
        const folder = fresh();
        const file = journalFile(folder);
        const first = openJournal(folder, 'r');
        await first.hold(() => texts.forEach((text) => first.emit(note(text))));
        truncateSync(file, cut % (readFileSync(file).length + 1));
        const whole = texts.slice(0, readFileSync(file, 'latin1').split('\n').length - 1);

        const second = openJournal(folder, 'r');
        await second.hold(() => second.emit(note('after')));
        assert.deepEqual(notes(openJournal(folder, 'r')), [...whole, 'after']);
        const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
        lines.forEach((line, index) => assert.equal(JSON.parse(line).prev, index ? hashLine(lines[index - 1]) : ''));
      }),
      { seed: 20270102, numRuns: 100 },
    );
  });

  it('reads lines of any length, and names a damaged one far down', async () => {
    const lengths = fc.array(fc.constantFrom(0, 50, 100_000, 300_000, 1_500_000), { maxLength: 8 });
    await fc.assert(
      fc.asyncProperty(lengths, async (sizes) => {
        const folder = fresh();
        const texts = sizes.map((size) => 'é'.repeat(size / 2));
        const writer = openJournal(folder, 'r');
        await writer.hold(() => texts.forEach((text) => writer.emit(note(text))));
        appendFileSync(journalFile(folder), 'torn'.repeat(100_000));
        const reader = openJournal(folder, 'r');
        assert.deepEqual(notes(reader), texts);
        assert.equal(reader.events().length, texts.length);
        appendFileSync(journalFile(folder), '\n');
        assert.throws(() => openJournal(folder, 'r'), new RegExp(`Line ${texts.length + 1} of .* is damaged`));
      }),
      { seed: 20270102, numRuns: 15 },
    );
  });

  it('has one writer at a time, who first catches up', async () => {
    const folder = fresh();
    const [a, b] = [openJournal(folder, 'r'), openJournal(folder, 'r')];
    await a.hold(async () => {
      a.emit(note('a'));
      await assert.rejects(
        b.hold(() => {}),
        /Another window or terminal/,
      );
    });
    await b.hold(() => b.emit(note('b')));
    assert.deepEqual(notes(b), ['a', 'b']);
  });

  it("takes over a dead process's claim, and a silent one whose id was given out again", async () => {
    const folder = fresh();
    writeFileSync(join(folder, 'driver-4194305-x'), '');
    writeFileSync(join(folder, `driver-${process.pid}-y`), '');
    utimesSync(join(folder, `driver-${process.pid}-y`), 0, 0);
    assert.equal(await openJournal(folder, 'r').hold(() => 'held'), 'held');
  });

  it('names a damaged line and a newer format', () => {
    const folder = fresh();
    writeFileSync(journalFile(folder), `${JSON.stringify(note('x'))}\n{oops\n`);
    assert.throws(() => openJournal(folder, 'r'), /Line 2 of .* is damaged/);
    writeFileSync(journalFile(folder), '{"kind":"runStarted","format":99}\n');
    assert.throws(() => openJournal(folder, 'r'), /newer Baton/);
  });

  it('replays to the state that the live run had, and says whose each event is', async () => {
    const s = await scenario({
      script: {
        lead: [
          plan(task('a', { id: '__proto__' }), task('b', { writes: ['b.txt'] }), task('c', { dependencies: ['b'] })),
          plan(task('b')),
        ],
        b: [blocked(), blocked()],
      },
    });
    const { run } = await s.finish();
    assert.deepEqual(stored((await s.newEngine().open()).state), stored(run.state));
    for (const event of run.events().filter(({ kind }) => /^(tool|attempt|replied|prompted|merged)/.test(kind)))
      assert.ok(
        event.run && event.attempt && event.agent && (event.subTask || event.agent === 'coordinator'),
        event.kind,
      );
  });

  it('lists a damaged run with its cause, and cleans up only runs with nothing left to apply', async () => {
    const s = await scenario({
      script: { lead: ({ turn, tools }) => (turn || !tools.includes('Plan') ? undefined : plan(task('a'))) },
    });
    const [applied, unapplied, damaged] = [await s.finish(), await s.finish(), await s.finish()].map(({ run }) => run);
    await applied.review.apply();
    const chat = (await s.finish({ agent: 'explorer' })).run;
    appendFileSync(journalFile(damaged.folder), '{oops\n');
    assert.deepEqual(await s.engine.cleanUp(-1, (id) => id === applied.state.id), []);
    assert.deepEqual(await s.engine.cleanUp(-1), [applied.state.id]);
    const listed = await s.engine.list();
    assert.deepEqual(
      listed.map(({ id }) => id),
      [chat.state.id, damaged.state.id, unapplied.state.id],
    );
    assert.match(listed[1].task, /damaged/);
    await s.engine.remove(damaged.state.id);
    assert.equal((await s.engine.list()).length, 2);
  });
});
