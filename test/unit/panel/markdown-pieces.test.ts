import assert from 'node:assert/strict';
import fc from 'fast-check';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { piecesOf, readsInPieces } from '../../../webview-ui/shared/markdown-pieces';

const parser = remark().use(remarkGfm);
const blocksOf = (text: string) =>
  JSON.parse(JSON.stringify(parser.parse(text).children, (key, value) => (key === 'position' ? undefined : value)));

const BLOCKS = [
  'Some **words**, and ```code``` in a line.',
  '```inline``` at the start',
  '# A heading',
  '- one\n- two',
  '1. first',
  '2. second\n\n   more of it',
  '- a step:\n  ```sh\n  make\n\n  make test\n  ```',
  '> quoted\n>\n> twice',
  '| a | b |\n| - | - |\n| 1 | 2 |',
  '```js\nlet a;\n\nlet b;\n```',
  '````md\n# Draft\n\n```sh\nmake\n\nmake test\n```\n\nThe end.\n````',
  '```\n~~~\n\nstill code\n```',
  '~~~\n```\n\n- still code\n~~~',
  '    indented code',
  'See [the docs].',
  '[the docs]: docs.md',
  '<!-- a note\n\nthat goes on -->',
];

describe('a streamed text in pieces', () => {
  it('reads as the whole does', () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...BLOCKS), { maxLength: 8 }), (blocks) => {
        const text = blocks.join('\n\n');
        fc.pre(readsInPieces(text));
        assert.deepEqual(piecesOf(text).flatMap(blocksOf), blocksOf(text));
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  it('is cut between its blocks', () => {
    assert.deepEqual(piecesOf('One.\n\n```\na\n\nb\n```\n\nTwo.'), ['One.\n\n', '```\na\n\nb\n```\n\n', 'Two.']);
  });
});
