/** `npm test [-- <suite, folder or file>... --grep <title>]` */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/protocol/format';
import { getBrowser } from '../test/support/editor-window';
import { runHostSuite } from '../test/support/host-suite';
import { getEditor } from './editors';
import { checkout, findProgram, hasDisplay, installPackages, packageExtension, run } from './programs';

const SUITES = ['unit', 'cli', 'host', 'ui'];

interface Tally {
  passed: number;
  failed: number;
  skipped: number;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { grep: { type: 'string', short: 'g' } },
});

const isIn = (suite: string, path: string) => (path + sep).startsWith(join(checkout, 'test', suite) + sep);

function testFiles(target: string): string[] {
  const path = SUITES.includes(target) ? join(checkout, 'test', target) : resolve(target);
  if (!existsSync(path) || !SUITES.some((suite) => isIn(suite, path))) {
    console.error(`${target} is neither a suite (${SUITES.join(', ')}) nor a file or folder in one.`);
    process.exit(2);
  }
  if (path.endsWith('.ts') || path.endsWith('.tsx')) return [path];
  return readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.test\.tsx?$/.test(file))
    .map((file) => join(path, file))
    .sort();
}

function runMocha(files: string[], tally: string): void {
  const mocha = join(checkout, 'node_modules/mocha/bin/mocha.js');
  const args = [
    '--reporter',
    join(checkout, 'test/support/reporter.cjs'),
    ...(values.grep ? ['--grep', values.grep] : []),
  ];
  spawnSync(process.execPath, [mocha, ...args, ...files], {
    cwd: checkout,
    stdio: 'inherit',
    env: { ...process.env, BATON_TEST_TALLY: tally },
  });
}

async function runSuite(suite: string, files: string[]): Promise<Tally> {
  const folder = mkdtempSync(join(tmpdir(), 'baton-tally-'));
  const tally = join(folder, 'tally.json');
  try {
    if (suite === 'unit') run('npm', ['run', 'build']);
    else process.env['BATON_VSIX'] ??= packageExtension();
    if (suite === 'host' || suite === 'ui') await prepareEditor();
    if (suite === 'host') await runHostSuite(files, tally, values.grep);
    else runMocha(files, tally);
    if (!existsSync(tally)) throw new Error('It ended before its last test.');
    return JSON.parse(readFileSync(tally, 'utf8'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function prepareEditor(): Promise<void> {
  const { kind } = await getEditor();
  if (kind === 'desktop' && !hasDisplay()) throw new Error('Desktop VS Code needs a display. Run `xvfb-run npm test`.');
  if (kind === 'code-server') getBrowser();
}

/** Without bubblewrap, commands run on a scratch copy, and the tests of the overlay skip. */
function prepareSandbox(): void {
  if (process.platform !== 'linux' || findProgram('bwrap')) return;
  try {
    installPackages(['bubblewrap']);
  } catch (error) {
    console.error(`The tests that need a sandbox will be skipped. ${messageOf(error)}`);
  }
}

const files = (positionals.length ? positionals : SUITES).flatMap(testFiles);
const total: Tally = { passed: 0, failed: 0, skipped: 0 };
const summary: string[] = [];
prepareSandbox();
for (const suite of SUITES) {
  const own = files.filter((file) => isIn(suite, file));
  if (!own.length) continue;
  console.log(`\nRunning the ${suite} suite`);
  try {
    const tally = await runSuite(suite, own);
    for (const key of ['passed', 'failed', 'skipped'] as const) total[key] += tally[key];
    summary.push(`${suite}: ${tally.passed} of ${tally.passed + tally.failed + tally.skipped}`);
  } catch (error) {
    total.failed++;
    summary.push(`${suite}: could not run, which counts as a failure. ${messageOf(error)}`);
  }
}
console.log(`\n${summary.join('\n')}\n\n${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
process.exitCode = total.failed || !total.passed ? 1 : 0;
