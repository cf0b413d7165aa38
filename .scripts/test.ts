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
/** The programs that tests run on Linux, each with its Debian package. */
const PACKAGES = { bwrap: 'bubblewrap', git: 'git', openssl: 'openssl', script: 'bsdutils' };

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

/** Tests that lack one of these skip or fail, and say which. */
function preparePrograms(): void {
  const missing = Object.entries(PACKAGES).flatMap(([program, name]) => (findProgram(program) ? [] : name));
  if (process.platform !== 'linux' || !missing.length) return;
  try {
    installPackages(missing);
  } catch (error) {
    console.error(`Some tests cannot run. ${messageOf(error)}`);
  }
}

const files = (positionals.length ? positionals : SUITES).flatMap(testFiles);
const total: Tally = { passed: 0, failed: 0, skipped: 0 };
const summary: string[] = [];
preparePrograms();
// The MCP conformance tests run on the editor's Node, so it comes first. If it fails, the suites that need it say why.
if (files.some((file) => isIn('host', file) || isIn('ui', file))) await getEditor().catch(() => {});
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
