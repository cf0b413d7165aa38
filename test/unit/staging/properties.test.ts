import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { diffLines, withEdits } from '../../../src/staging/lines';
import { mergeLines } from '../../../src/staging/merge';
import { git } from '../../support/git';
import { stage } from '../../support/staging';

const runs = (numRuns: number) => ({ seed: 7, numRuns });
const ending = fc.constantFrom('\n', '\r\n', '  \n', '\r');
const commonLine = fc
  .tuple(fc.constantFrom('', 'a', 'b', '}', '\tif', '=======', '$&'), ending)
  .map((parts) => parts.join(''));
const encodings = { utf8: 'ő', 'utf16-le': '\u0a0a\u0d00', 'utf16-be': '\u0a00', windows1252: '©', shiftjis: '表' };
const encoding = fc.constantFrom(...Object.keys(encodings));
const encode = (lines: string[], name: string) =>
  iconv.encode(lines.join('').replaceAll('a', encodings[name]), name, { addBOM: name.startsWith('utf') });

const actions = fc.array(fc.constantFrom('keep', 'keep', 'keep', 'keep', 'keep', 'change', 'delete', 'insert'), {
  minLength: 12,
  maxLength: 12,
});
/** Every line of the file, and every line that a side adds, is unique, so each can be traced. */
const traced = fc.array(ending, { minLength: 1, maxLength: 12 }).map((ends) => ends.map((end, n) => `a${n}${end}`));
const edited = (lines: string[], script: string[], side: string) =>
  lines.flatMap((line, n) => {
    const own = `${side}${n}\n`;
    return { keep: [line], change: [own], delete: [], insert: [own, line] }[script[n]];
  });

describe('staging, for random files', function () {
  this.timeout(60_000);

  it('finds edits that turn one side into the other, in small and large files', () => {
    const lines = fc.array(fc.oneof(commonLine, fc.nat(600).map(String)), { maxLength: 500, size: 'max' });
    const property = fc.property(lines, lines, (old, next) =>
      assert.deepEqual(withEdits(old, next, diffLines(old, next)), next),
    );
    fc.assert(property, runs(60));
  });

  it('loses no side of a merge unseen', () => {
    const property = fc.property(traced, actions, actions, (base, mine, theirs) => {
      const sides = { current: edited(base, mine, 'x'), incoming: edited(base, theirs, 'y') };
      const regions = mergeLines(base, sides.current, sides.incoming);
      const results = Object.entries(sides).map(([side, lines]) => {
        const result = regions.flatMap((region) => (Array.isArray(region) ? region : region[side]));
        const isOwn = (line) => lines.includes(line) && !base.includes(line);
        const isUntouched = (line) => sides.current.includes(line) && sides.incoming.includes(line);
        const mustStay = (line) => isOwn(line) || isUntouched(line);
        assert.deepEqual(result.filter(mustStay), lines.filter(mustStay));
        assert.ok(
          result.every((line) => !base.includes(line) || lines.includes(line)),
          'a deleted line came back',
        );
        return result;
      });
      const swapped = mergeLines(base, sides.incoming, sides.current);
      assert.deepEqual(
        swapped.flatMap((region) => (Array.isArray(region) ? region : region.incoming)),
        results[0],
      );
    });
    fc.assert(property, runs(2000));
  });

  it('gives back both sides from the accepted and the rejected hunks, and undoes exactly', async () => {
    const lines = fc
      .tuple(fc.array(commonLine, { maxLength: 20, size: 'max' }), fc.constantFrom('', 'no end'))
      .map(([most, last]) => [...most, last]);
    const property = fc.asyncProperty(
      lines,
      lines,
      encoding,
      fc.infiniteStream(fc.boolean()),
      async (a, b, name, coins) => {
        const [old, next] = [encode(a, name), encode(b, name)];
        fc.pre(!old.equals(next));
        const s = stage({ f: old });
        const onDisk = () => readFileSync(join(s.root, 'f'));
        await s.propose('one', { f: next });
        await s.decide('f', 'rejected');
        assert.deepEqual((await s.staging.proposal.read('f')).bytes, old);
        await s.decide('f', undefined);
        const places = s.review
          .files()
          .get('f')
          .hunks.flatMap((_, place) => (coins.next().value ? [place] : []));
        if (places.length) {
          await s.decide('f', 'accepted', ...places);
          const accepted = (await s.staging.accepted().read('f')).bytes;
          await s.review.apply({ onlyAccepted: true });
          assert.deepEqual(onDisk(), accepted);
        }
        await s.review.apply();
        assert.deepEqual(onDisk(), next);
        while (s.state.applications.length) await s.review.undo();
        assert.deepEqual(onDisk(), old);
        git(s.root, 'apply --whitespace=nowarn', await s.review.patch());
        assert.deepEqual(onDisk(), next);
      },
    );
    await fc.assert(property, runs(60));
  });

  it("keeps untouched bytes and every side's lines through two agents, a rejection and a save", async () => {
    const lines = fc.array(ending, { minLength: 12, maxLength: 12 }).map((ends) => ends.map((end, n) => `a${n}${end}`));
    const owners = fc.array(fc.constantFrom('', '', 'one', 'two', 'user'), { minLength: 12, maxLength: 12 });
    const property = fc.asyncProperty(lines, owners, encoding, async (base, owner, name) => {
      const by = (...sides: string[]) =>
        encode(
          base.map((line, n) => (sides.includes(owner[n]) ? owner[n] + line : line)),
          name,
        );
      const s = stage({ f: by() });
      const [one, two] = [await s.attempt('one'), await s.attempt('two')];
      await one.write('f', by('one'));
      await two.write('f', by('two'));
      await one.merge();
      if (owner.includes('one')) await s.decide('f', 'rejected');
      await two.merge();
      s.save('f', by('user'));
      await s.reopen().review.apply();
      assert.deepEqual(readFileSync(join(s.root, 'f')), by('two', 'user'));
    });
    await fc.assert(property, runs(60));
  });
});
