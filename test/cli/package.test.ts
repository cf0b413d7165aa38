import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { listFiles, PackageManager } from '@vscode/vsce';
import { checkout, packageExtension, run } from '../../.scripts/programs';
import manifest from '../../package.json';

const LIBRARY_USER = `
import { createBaton, type Result } from 'baton';
import { assertChanged, canned, createTestBaton } from 'baton/testing';

const baton = await createTestBaton({ agents: { coder: canned('Hello.', { files: { 'a.txt': 'new' } }) } });
const result: Result = await baton.call({ agent: 'coder', task: 'Greet.' });
assertChanged(result, ['a.txt']);
console.log(result.metadata.status + ': ' + result.text);
await baton.close();
// @ts-expect-error The declarations must be more than \`any\`.
() => createBaton({ folder: 1 });
`;

describe('baton.vsix', function () {
  this.timeout(120_000);
  let vsix: string;
  let files: string[];

  before(async () => {
    vsix = process.env.BATON_VSIX ?? packageExtension();
    files = await listFiles({ cwd: checkout, packageManager: PackageManager.None });
  });

  it('is under 5 MB, and holds no source, test, source map, command line or native code', () => {
    assert.ok(statSync(vsix).size < 5_000_000);
    const needed =
      /^(package\.json|README\.md|CHANGELOG\.md|LICENSE|media\/.+|dist\/(?!cli\.|index\.|testing\.)[\w.-]+\.(js|txt)|dist\/webview\/[\w-]+\.(js|css|ttf))$/;
    assert.deepEqual(
      files.filter((file) => !needed.test(file)),
      [],
    );
  });

  it('holds every file that its manifest and its bundles name', () => {
    const named = [
      ...JSON.stringify([manifest.main, manifest.icon, manifest.contributes]).matchAll(
        /"(?:\.\/)?((?:dist|media)\/[^"]+)"/g,
      ),
    ].map(([, path]) => path!);
    const imported = files
      .filter((file) => /^dist\/.+\.(js|css)$/.test(file))
      .flatMap((file) =>
        [...readFileSync(join(checkout, file), 'utf8').matchAll(/"(\.\/[\w.-]+-[A-Z0-9]{8}\.\w+)/g)].map(([, path]) =>
          posix.join(posix.dirname(file), path!),
        ),
      );
    assert.ok(named.length > 2 && imported.length > 2);
    const entries = ['language-server.js', 'webview/task.js', 'webview/panel.js'].map((entry) => `dist/${entry}`);
    assert.deepEqual(
      [...named, ...imported, ...entries].filter((path) => !files.includes(path)),
      [],
    );
  });

  it('credits what it bundles', () => {
    assert.ok(files.includes('dist/third-party-notices.txt'));
    const notices = readFileSync(join(checkout, 'dist/third-party-notices.txt'), 'utf8');
    for (const credit of [/^@vscode\/codicons \S+ \(CC-BY-4\.0\)/m, /^@anthropic-ai\/sdk /m, /^react /m])
      assert.match(notices, credit);
    assert.doesNotMatch(notices, /^\S+ [\d.]+ \((undefined|[AL]?GPL[^)]*)\)/m);
  });
});

describe('the npm package, outside the checkout', function () {
  this.timeout(600_000);
  let scratch: string;
  let source: string;

  /** A repository of the working tree as it stands, with nothing installed or built. */
  before(() => {
    scratch = mkdtempSync(join(tmpdir(), 'baton-install-'));
    source = join(scratch, 'source');
    const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
      cwd: checkout,
      encoding: 'utf8',
    });
    for (const file of listed.split('\0'))
      if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(source, file));
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']])
      run('git', args, { cwd: source });
  });
  after(() => rmSync(scratch, { recursive: true, force: true }));

  function install(name: string, spec: string): string {
    const cwd = join(scratch, name);
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    run('npm', ['install', '--prefer-offline', '--no-audit', spec], { cwd });
    return cwd;
  }

  function assertWorks(cwd: string): void {
    const env = { ...process.env, BATON_HOME: join(cwd, 'home'), TMPDIR: cwd };
    const output = (command: string, ...args: string[]) =>
      execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', shell: process.platform === 'win32' });
    const baton = join(cwd, 'node_modules/.bin/baton');
    assert.equal(output(baton, '--version').trim(), manifest.version);
    assert.match(output(baton, 'demo', '--fast'), /^\+export function parseBudgets/m);

    writeFileSync(join(cwd, 'use.ts'), LIBRARY_USER);
    const types = ['--typeRoots', join(checkout, 'node_modules/@types'), '--types', 'node'];
    output(join(checkout, 'node_modules/.bin/tsc'), 'use.ts', '--strict', '--module', 'nodenext', ...types);
    assert.equal(output('node', 'use.js').trim(), 'complete: Hello.');
  }

  it('works from `npm pack`', () => {
    symlinkSync(join(checkout, 'node_modules'), join(source, 'node_modules'), 'junction');
    run('npm', ['pack', '--pack-destination', scratch], { cwd: source });
    assertWorks(install('from-tarball', join(scratch, `${manifest.name}-${manifest.version}.tgz`)));
  });

  it('works from a git URL', () => assertWorks(install('from-git', `git+${pathToFileURL(source).href}`)));
});
