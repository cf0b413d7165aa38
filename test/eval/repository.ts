/** An npm workspace of six published packages, with their own code, tests, READMEs and licences. */
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, run } from '../../.scripts/programs';

/** The libraries that the packages' tests need. Their other development tools are left out. */
// prettier-ignore
const TEST_LIBRARIES = new Set([
  'es-value-fixtures', 'for-each', 'has-bigints', 'has-override-mistake', 'has-property-descriptors', 'has-proto',
  'has-symbols', 'iconv-lite', 'mock-property', 'object-inspect', 'safer-buffer', 'tape',
]);
const PACKAGES = {
  qs: '6.14.0',
  'side-channel': '1.1.0',
  'side-channel-list': '1.0.0',
  'side-channel-map': '1.0.1',
  'side-channel-weakmap': '1.0.2',
  dotignore: '0.1.2',
};

const saveJson = (file: string, value: unknown) => writeFileSync(file, `${JSON.stringify(value, null, '\t')}\n`);

function unpack(root: string, name: string, version: string): void {
  const folder = join(root, 'packages', name);
  mkdirSync(folder, { recursive: true });
  run('npm', ['pack', `${name}@${version}`], { cwd: folder });
  run('tar', ['xzf', `${name}-${version}.tgz`, '--strip-components=1'], { cwd: folder });
  for (const built of [`${name}-${version}.tgz`, 'dist']) rmSync(join(folder, built), { recursive: true, force: true });
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const devDependencies = Object.fromEntries(
    Object.entries(manifest.devDependencies).filter(([library]) => TEST_LIBRARIES.has(library)),
  );
  saveJson(join(folder, 'package.json'), { ...manifest, devDependencies, scripts: { test: 'tape "test/*.js"' } });
}

function assemble(root: string): void {
  for (const [name, version] of Object.entries(PACKAGES)) unpack(root, name, version);
  saveJson(join(root, 'package.json'), {
    name: 'workspace',
    private: true,
    workspaces: ['packages/*'],
    scripts: { test: 'npm test --workspaces' },
  });
  writeFileSync(join(root, '.gitignore'), 'node_modules\n');
  mkdirSync(join(root, '.baton'));
  writeFileSync(join(root, '.baton/agents.yaml'), 'checks:\n  test: npm test\n');
  run('npm', ['install'], { cwd: root });
  run('npm', ['test'], { cwd: root, maxBuffer: Infinity });
  const git = (...args: string[]) =>
    run('git', ['-c', 'user.name=eval', '-c', 'user.email=eval@example.com', ...args], { cwd: root });
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'Import the packages');
}

/** Makes a fresh copy at `target`. The first call downloads the packages. */
export function copyRepository(target: string): void {
  const cached = join(checkout, 'node_modules/.cache/baton-eval');
  if (!existsSync(cached)) {
    const draft = `${cached}-draft`;
    rmSync(draft, { recursive: true, force: true });
    assemble(draft);
    renameSync(draft, cached);
  }
  cpSync(cached, target, { recursive: true, verbatimSymlinks: true });
}
