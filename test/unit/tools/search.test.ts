import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { agentOn } from '../../support/tool-agent';

describe('Glob and Grep', () => {
  const project = {
    '.gitignore': 'node_modules\n*.gen.ts\n',
    '.github/ci.yml': 'hit',
    'node_modules/p/index.ts': 'hit',
    'app/[id]/(shop)/page.tsx': 'hit',
    'my docs/é.md': 'hit',
    'src/a.ts': 'one\r\nhit two\r\nthree\r\n',
    'src/a.test.ts': 'hit',
    'src/x.gen.ts': 'hit',
    'src/deep/b.ts': 'HIT hit\nhit',
  };
  const all = [
    '.github/ci.yml',
    'app/[id]/(shop)/page.tsx',
    'my docs/é.md',
    'src/a.test.ts',
    'src/a.ts',
    'src/deep/b.ts',
  ];

  for (const git of [false, true]) {
    it(`honour ignore files ${git ? 'in a repository' : 'without git'}, whatever the glob`, async () => {
      const agent = await agentOn(project);
      if (git) agent.git('init');
      assert.equal(await agent.ok('Grep', { pattern: 'hit', glob: '**/*' }), all.join('\n'));
      assert.equal(await agent.ok('Glob', { pattern: '*.ts' }), all.slice(3).join('\n'));
      assert.equal(await agent.ok('Glob', { pattern: 'node_modules/p/*.ts' }), 'node_modules/p/index.ts');
      assert.equal(await agent.ok('Grep', { pattern: 'core' }), 'No matches.');
    });
  }

  it('ignore an ignore file above the repository', async () => {
    const agent = await agentOn({ '.gitignore': '*', 'repo/a': 'hit' }, { roots: ['repo'] });
    mkdirSync(join(agent.root, 'repo/.git'));
    assert.equal(await agent.ok('Grep', { pattern: 'hit' }), 'a');
  });

  it('take globs as models write them', async () => {
    const agent = await agentOn(project);
    const cases: [object, number[]][] = [
      [{ glob: 'src/*.ts' }, [3, 4]],
      [{ glob: './src/**/*.{ts,tsx}' }, [3, 4, 5]],
      [{ glob: `${agent.root}/src/deep/*` }, [5]],
      [{ glob: '*.md,*.yml' }, [0, 2]],
      [{ glob: '*.ts !*.test.ts' }, [4, 5]],
      [{ glob: '!src' }, [0, 1, 2]],
      [{ glob: '{app,src/deep}/**' }, [1, 5]],
      [{ glob: 'app/[id]/(shop)/*.tsx' }, [1]],
      [{ glob: 'my docs/*.md' }, [2]],
      [{ glob: 'deep/*', path: 'src' }, [5]],
      [{ glob: 'src/deep/*', path: 'src' }, [5]],
      [{ type: 'ts', path: 'app' }, [1]],
      [{ path: 'src/a.ts' }, [4]],
    ];
    for (const [input, found] of cases)
      assert.equal(
        await agent.ok('Grep', { pattern: 'hit', ...input }),
        found.map((at) => all[at]).join('\n'),
        JSON.stringify(input),
      );
    assert.equal(await agent.ok('Glob', { pattern: '*.rs' }), 'No files.');
  });

  it('give lines, context, counts and pages', async () => {
    const agent = await agentOn({ ...project, legacy: Buffer.from('caf\xe9 latte', 'latin1') });
    const grep = (input) => agent.ok('Grep', { output_mode: 'content', ...input });
    assert.equal(await grep({ pattern: 'two$', '-C': 1 }), 'src/a.ts\n1-one\n2:hit two\n3-three');
    assert.equal(await grep({ pattern: 'one\\nhit', multiline: true }), 'src/a.ts\n1:one\n2:hit two');
    assert.equal(await grep({ pattern: '(?<=hit )t\\w+', '-o': true }), 'src/a.ts\n2:two');
    assert.equal(await grep({ pattern: 'latte' }), 'legacy\n1:café latte');
    assert.equal(
      await grep({ pattern: '^hit', '-i': true, path: 'src/deep', output_mode: 'count' }),
      'src/deep/b.ts:2',
    );
    assert.match(
      await grep({ pattern: 'hit', path: 'src', offset: 1, head_limit: 2 }),
      /^src\/a.ts\n2:hit two\nsrc\/deep\/b.ts\n1:HIT hit\n\[1 more.*offset 3\]$/,
    );
    assert.equal(await grep({ pattern: '--version' }), 'No matches.');
    assert.match(await agent.fails('Grep', { pattern: 'a(' }), /unclosed group/);
    assert.match(await agent.fails('Grep', { pattern: 'a', path: 'nope' }), /does not exist/);
  });

  it('find letters beyond ASCII in whichever encoding spells them', async () => {
    const line = '// この関数はすべてのユーザーの一覧を返します。';
    const agent = await agentOn({
      sjis: iconv.encode(line, 'shiftjis'),
      utf8: line,
      latin: Buffer.from('café', 'latin1'),
    });
    await agent.layer.write('staged', iconv.encode(line, 'eucjp'));
    assert.equal(await agent.ok('Grep', { pattern: '関数' }), 'sjis\nstaged\nutf8');
    assert.equal(await agent.ok('Grep', { pattern: 'CAFÉ', '-i': true, output_mode: 'content' }), 'latin\n1:café');
  });

  it('say where the rest of a long list is', async () => {
    const agent = await agentOn(
      Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`${n < 260 ? 'a' : 'b'}/${n}`, ''])),
    );
    assert.match(await agent.ok('Glob', { pattern: '**' }), /\n\[more in a\/ \(10\), b\/ \(40\)\]$/);
  });

  it('answer for staged files exactly as if they were on disk', async () => {
    const text = fc.array(fc.constantFrom('hit', 'miss', ' ', '\n', '\r\n')).map((parts) => parts.join(''));
    const files = (content) => fc.dictionary(fc.constantFrom('a.ts', 'b.md', 'd/a.ts', 'd/e/f.ts'), content);
    const query = fc.record(
      {
        pattern: fc.constantFrom('hit', '^hit$', 'hit\\s+miss'),
        glob: fc.constant('*.ts'),
        multiline: fc.boolean(),
        '-C': fc.nat(1),
        output_mode: fc.constantFrom('content', 'count'),
      },
      { requiredKeys: ['pattern'] },
    );
    await fc.assert(
      fc.asyncProperty(files(text), files(fc.option(text)), query, async (disk, changes, input) => {
        const staged = await agentOn(disk);
        for (const [path, content] of Object.entries(changes)) {
          if (content !== null) await staged.layer.write(path, Buffer.from(content));
          else if (path in disk) await staged.layer.remove(path);
        }
        const applied = await agentOn(
          Object.fromEntries(Object.entries({ ...disk, ...changes }).filter(([, content]) => content !== null)),
        );
        assert.equal(await staged.ok('Grep', input), await applied.ok('Grep', input));
        assert.equal(await staged.ok('Glob', { pattern: '**' }), await applied.ok('Glob', { pattern: '**' }));
      }),
      { seed: 3, numRuns: 25 },
    );
  });

  it('answer searches that share a pass exactly as they answer each alone', async () => {
    const join = (...parts) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 12 }).map((all) => all.join(''));
    const text = join('a', 'A', 'k', 'K', '\u212a', 'é', '_', '1', ' ', '.', '(', '\\', '\n', '\r\n', 'a'.repeat(300));
    const query = fc.record({
      pattern: join('a', 'k', '\\b', '\\b', '|', '|', '\\.', '\\(', '\\\\', ' ', '1'),
      '-i': fc.boolean(),
      output_mode: fc.constantFrom('content', 'count', 'files_with_matches'),
    });
    await fc.assert(
      fc.asyncProperty(
        text,
        text,
        text,
        fc.array(query, { minLength: 2, maxLength: 5 }),
        async (a, b, staged, queries) => {
          const agent = await agentOn({ a, b });
          await agent.layer.write('c', Buffer.from(staged));
          const each = [];
          for (const input of queries) each.push(await agent.ok('Grep', input));
          assert.deepEqual(await Promise.all(queries.map((input) => agent.ok('Grep', input))), each);
        },
      ),
      { seed: 4, numRuns: 30 },
    );
  });

  it('see unsaved buffers, and folders that are only staged', async () => {
    const buffers = { paths: () => ['a'], read: async (path) => (path === 'a' ? Buffer.from('typed') : undefined) };
    const agent = await agentOn({ a: 'saved' }, { host: { buffers } });
    await agent.ok('Write', { file_path: 'new/b', content: 'typed' });
    assert.equal(await agent.ok('Grep', { pattern: 'typed' }), 'a\nnew/b');
    assert.equal(await agent.ok('Grep', { pattern: 'typed', path: 'new' }), 'new/b');
    assert.equal(await agent.ok('Grep', { pattern: 'saved', path: 'a' }), 'No matches.');
  });

  it('cover several roots, also nested ones, naming each file once', async () => {
    const agent = await agentOn(
      { 'web/a': 'hit', 'api/b': 'hit', 'api/lib/c': 'hit' },
      { roots: ['web', 'api', 'api/lib'] },
    );
    await agent.ok('Write', { file_path: 'api/d', content: 'hit' });
    assert.equal(await agent.ok('Grep', { pattern: 'hit' }), 'api/b\napi/d\nlib/c\nweb/a');
    assert.equal(await agent.ok('Glob', { pattern: 'api/*' }), 'api/b\napi/d');
  });

  it('say that secrets were left out, in the same words whether they match or not', async () => {
    const agent = await agentOn({ '.env': 'KEY=abc', 'private/a': 'KEY=abc' }, { deny: ['Read(private/**)'] });
    for (const pattern of ['KEY=a', 'KEY=z'])
      assert.equal(await agent.ok('Grep', { pattern }), 'No matches.\n[left out, may hold secrets: .env]');
    assert.equal(await agent.ok('Glob', { pattern: '**' }), '.env');
    await agent.fails('Grep', { pattern: 'KEY', path: '.env' });
    const trusted = await agentOn({ '.env': 'KEY=abc' }, { ask: () => {} });
    assert.equal(await trusted.ok('Grep', { pattern: 'KEY', path: '.env', output_mode: 'content' }), '.env\n1:KEY=abc');
  });
});
