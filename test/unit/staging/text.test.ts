import assert from 'node:assert/strict';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { decodeText, encodeText, isBinary } from '../../../src/staging/text';

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

describe('the text codec', () => {
  const samples = [
    ['utf8', 'const a = "ő 😀";\r\n', true],
    ['utf16le', 'const a = "ő 😀";\r\n', true],
    ['utf16be', 'const a = "ő 😀";\r\n', true],
    ['utf16le', 'const a = "ő";\r\n', false],
    ['utf16be', 'const a = "ő";\r\n', false],
    ['windows1252', '// © 2020 Acme\nconst a = 1;\n', false],
    ['windows1252', '// Größe der Straße für “alle”\nconst a = 1;\n', false],
    ['windows1251', '// Эта функция возвращает список всех пользователей\nconst a = 1;\n', false],
    ['shiftjis', '// この関数はすべてのユーザーの一覧を返します。\nconst a = 1;\n', false],
    ['gb18030', '// 这个函数返回所有用户的列表，并且不会修改数据。\nconst a = 1;\n', false],
  ];
  for (const [encoding, text, addBOM] of samples) {
    it(`reads and rewrites ${encoding}${addBOM ? ' with a mark' : ''}: ${text.slice(0, 12)}`, async () => {
      const file = await decodeText(iconv.encode(text, encoding, { addBOM }));
      assert.equal(file.text, text);
      const next = text.replace('const', 'let');
      assert.deepEqual(await file.rewrite(next), bytes(iconv.encode(next, encoding, { addBOM })));
    });
  }

  it('tells binary files from text', async () => {
    for (const binary of [[0], [0, 1, 2, 3], [0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0], [0xff, 0xfe, 0, 0]]) {
      assert.equal(isBinary(bytes(binary)), true);
      assert.equal(await decodeText(bytes(binary)), undefined);
    }
    assert.equal((await decodeText(bytes())).text, '');
  });

  it('follows the hint, also for a file that is ASCII so far', async () => {
    assert.equal((await decodeText(bytes([0xf5]), 'windows1250')).text, 'ő');
    assert.deepEqual(await (await decodeText(bytes('a'), 'windows1250')).rewrite('aő'), bytes('a', [0xf5]));
    assert.deepEqual(await encodeText('a', 'utf8bom'), bytes([0xef, 0xbb, 0xbf], 'a'));
  });

  it('keeps UTF-8 with one stray byte as UTF-8', async () => {
    const file = await decodeText(bytes('é ő ü a\n', [0xff], ' b\n'));
    assert.deepEqual(await file.rewrite(file.text.replace('b', 'ß')), bytes('é ő ü a\n', [0xff], ' ß\n'));
  });

  it('refuses what the encoding cannot hold', async () => {
    const file = await decodeText(bytes('// ', [0xa9], '\n'));
    await assert.rejects(file.rewrite('// © →\n'), /windows1252, cannot hold "→" \(U\+2192\)/);
    await assert.rejects(encodeText('\ud800'), /U\+D800/);
  });

  const characters = {
    windows1252: [[0x81], [0x8d], [0x9d], [0xa9]],
    shiftjis: [[0x87, 0x90], [0x81, 0xe0], [0xee, 0xe0], [0xfb, 0xfc], [0x83, 0x5c], [0xff]],
    gb18030: [[0x81, 0x30, 0x81, 0x30], [0x94, 0x39, 0xfc, 0x36], [0xd6, 0xd0], [0xff], [0x80]],
    utf8: [[0xff], [0xe2, 0x82], [0xc3, 0xa9], [0xf0, 0x9f, 0x98, 0x80], [0xef, 0xbf, 0xbd]],
  };
  for (const [encoding, unusual] of Object.entries(characters)) {
    it(`changes no byte outside an edit in ${encoding} that does not round-trip`, async () => {
      const run = fc.array(fc.constantFrom(...unusual, [0x61], [0x0a], [0x0d, 0x0a])).map((all) => bytes(...all));
      const mark = encoding === 'utf8' ? [0xef, 0xbb, 0xbf] : [];
      await fc.assert(
        fc.asyncProperty(run, run, run, async (head, middle, tail) => {
          const file = await decodeText(bytes(mark, head, 'X', middle, '\nX', tail), encoding);
          const edits = [...file.text.matchAll(/X/g)].map(({ index }) => ({
            start: index,
            end: index + 1,
            text: 'YZ',
          }));
          const expected = bytes(mark, head, 'YZ', middle, '\nYZ', tail);
          assert.deepEqual(file.edit(edits), expected);
          assert.deepEqual(await file.rewrite(file.text.replaceAll('X', 'YZ')), expected);
        }),
        { seed: 1, numRuns: 300 },
      );
    });
  }
});
