import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../../../src/protocol/conversation';
import { attachFile } from '../../../src/tools/attach';
import { agentOn } from '../../support/tool-agent';

const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\r\n`).join('');
const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

describe('Read', () => {
  it('numbers the first line and every tenth, and says how to go on', async () => {
    const agent = await agentOn({ f: lines(2500), empty: '' });
    const read = (range) => agent.ok('Read', { file_path: 'f', ...range });
    assert.equal(
      await read({ offset: 8, limit: 4 }),
      '8→line 8\nline 9\n10→line 10\nline 11\n[lines 8-11 of 2500; Read on with offset 12]',
    );
    assert.equal(await read({ offset: -2 }), '2499→line 2499\n2500→line 2500');
    assert.match(await read({}), /2000→line 2000\n\[lines 1-2000 of 2500/);
    assert.match(await agent.fails('Read', { file_path: 'f', offset: 3000 }), /2500 lines/);
    assert.equal(await agent.ok('Read', { file_path: join(agent.root, 'empty') }), '[empty file]');
  });

  it('bounds long lines and long files', async () => {
    const agent = await agentOn({ f: `${'x'.repeat(50_000)}\n`.repeat(50) });
    const text = await agent.ok('Read', { file_path: 'f' });
    assert.match(text, /40000 more characters[^]*\[lines 1-7 of 50/);
  });

  it('gives images by their real type, and refuses those that the API would', async () => {
    const wide = Buffer.from(PIXEL);
    wide.writeUInt32BE(9000, 16);
    const agent = await agentOn({ 'a.jpg': PIXEL, 'wide.png': wide, 'broken.png': Buffer.from([0, 1, 2]) });
    const { content } = await agent.call('Read', { file_path: 'a.jpg' });
    assert.deepEqual(content[0].source, { type: 'base64', media_type: 'image/png', data: PIXEL.toString('base64') });
    assert.match(await agent.fails('Read', { file_path: 'wide.png' }), /9000×1.*smaller copy/);
    assert.match(await agent.fails('Read', { file_path: 'broken.png' }), /binary/);
  });

  it('names the next step for what it cannot read', async () => {
    const agent = await agentOn({ 'a/huge': '' });
    truncateSync(join(agent.root, 'a/huge'), 50e6);
    assert.match(await agent.fails('Read', { file_path: 'a/huge' }), /50\.0 MB.*Grep/);
    assert.match(await agent.fails('Read', { file_path: 'a' }), /folder.*Glob/);
    assert.match(await agent.fails('Read', { file_path: 'b' }), /does not exist.*Glob/);
    assert.match(await agent.fails('Read', { file_path: '../b' }), /outside the workspace/);
  });
});

describe('attachFile', () => {
  it('attaches a range, which counts as read', async () => {
    const { context } = await agentOn({ f: lines(3), 'a.png': PIXEL });
    assert.equal(textOf(await attachFile('f:2-3', context)), '<file path="f">\n2→line 2\nline 3\n</file>');
    assert.equal((await attachFile('a.png', context))[1].type, 'image');
    assert.deepEqual([...context.seen], ['f', 'a.png']);
  });

  it('says why a file is not attached', async () => {
    const { context } = await agentOn({ 'a/b': '', '.env': 'KEY=1' });
    assert.equal(textOf(await attachFile('new.ts', context)), '[new.ts does not exist]');
    assert.match(textOf(await attachFile('a', context)), /not attached.*folder/);
    assert.match(textOf(await attachFile('.env', context)), /not attached.*refused/);
    assert.equal(context.seen.size, 0);
  });
});
