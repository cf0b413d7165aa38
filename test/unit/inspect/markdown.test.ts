import fc from 'fast-check';
import assert from 'node:assert/strict';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { runAsMarkdown } from '../../../src/inspect/markdown';
import { code, heading, list, quote, render, table } from '../../../src/inspect/markdown-nodes';
import { openSample } from '../../support/demo';
import { storedRun } from '../../support/stored-run';

const parse = (text: string) => remark().use(remarkGfm).parse(text);
const nodesOf = (node: any): any[] => [node, ...(node.children ?? []).flatMap(nodesOf)];
const sectionsOf = (text: string) => text.match(/(?<=^## ).+/gm);

describe('a run as Markdown', () => {
  it('holds the answer, evidence, diff and transcripts, before and after Apply', async () => {
    const sample = await openSample();
    try {
      const run = await sample.play();
      const text = await runAsMarkdown(run);
      const sections = parse(text).children.flatMap((node: any) => (node.depth === 2 ? [node.children[0].value] : []));
      assert.deepEqual(sections, [
        'Task',
        'Answer: complete',
        'Checks',
        'Sub-tasks',
        'Proposed changes',
        'Transcripts',
      ]);
      for (const part of [
        'scripted demo',
        '### test: passed',
        '| docs | writer | budgets | complete | 1 |',
        'File added: src/budgets.js',
        '> - **report** marks',
        '### docs (writer)',
      ])
        assert.ok(text.includes(part), part);
      assert.equal(`${nodesOf(parse(text)).find(({ lang }) => lang === 'diff').value}\n`, await run.review.patch());

      await run.review.apply({});
      assert.deepEqual(
        sectionsOf(await runAsMarkdown(run))?.filter((title) => title.endsWith('changes')),
        ['Applied changes'],
      );
    } finally {
      await sample.close();
    }
  });

  it("shows the engine's gaps beside the answer", async () => {
    const run = await storedRun('Task', [
      { kind: 'runEnded', status: 'partial', answer: 'All done.', gaps: ['docs failed'] },
    ]);
    assert.match(await runAsMarkdown(run), /## Answer: partial\n\n> All done\.\n\n- Gap: docs failed/);
  });

  it('lets no text become HTML, an image, a command link or a section', () => {
    const pieces = [
      '<img src=x>',
      '<!--',
      '![a](http://x/a)',
      '[a](command:x)',
      '[r]',
      '![r]',
      '[r]: x',
      '```',
      '`',
      '# h',
      '|',
      '> ',
      '- ',
      '!',
      '\\',
      '[b](http://x)',
      'a',
      ' ',
      '\n',
      '\n\n',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => `${parts.join('')}.`);
    fc.assert(
      fc.property(texts, (text) => {
        const tree = parse(render([heading(1, text), quote(text), table([text]), ...list([text]), code(text)]));
        assert.deepEqual(
          tree.children.map(({ type }) => type),
          ['heading', 'blockquote', 'table', 'list', 'code'],
        );
        for (const { type, url } of nodesOf(tree)) {
          assert.doesNotMatch(type, /html|image|reference|definition/i);
          if (url) assert.match(url, /^http:/);
        }
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
