/** Runs mocha files inside the extension host of an editor that has the packaged extension installed. */
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../.scripts/programs';
import { createProfile, type Profile } from './editor-profile';
import { desktopArguments, openWindow } from './editor-window';
import type { HostJob } from './host-main';

const TIME_LIMIT = 15 * 60_000;

/** The counts go to the file `tally`, which stays absent if the tests did not reach their end. */
export async function runHostSuite(sources: string[], tally: string, grep?: string): Promise<void> {
  // As deep in the checkout as test/host, so that packages and paths from `import.meta` resolve alike.
  mkdirSync(join(checkout, '.vscode-test'), { recursive: true });
  const folder = mkdtempSync(join(checkout, '.vscode-test/host-'));
  const job: HostJob = {
    files: sources.map((_, index) => join(folder, `${index}.mjs`)),
    reporter: join(checkout, 'test/support/reporter.cjs'),
    output: join(folder, 'output.txt'),
    grep,
  };
  const profile = await createProfile({ env: { BATON_TEST_JOB: JSON.stringify(job), BATON_TEST_TALLY: tally } });
  try {
    await buildTestExtension(sources, folder);
    const tests = join(folder, 'main.mjs');
    if (profile.program.kind === 'code-server') {
      await runInCodeServer(profile, folder, tests);
    } else {
      await runTests({
        vscodeExecutablePath: profile.program.executable,
        extensionDevelopmentPath: folder,
        extensionTestsPath: tests,
        // test-electron adds to this process's environment, so what the profile leaves out is unset by name.
        extensionTestsEnv: {
          ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
          ...profile.env,
        },
        launchArgs: [...desktopArguments(profile), profile.workspace],
      });
    }
  } finally {
    if (existsSync(job.output)) process.stdout.write(readFileSync(job.output));
    rmSync(folder, { recursive: true, force: true });
    profile.remove();
  }
}

/** The editor runs tests only for an extension in development. This one is empty, so that Baton is the installed one. */
async function buildTestExtension(sources: string[], folder: string): Promise<void> {
  const manifest = {
    name: 'tests',
    publisher: 'baton',
    version: '0.0.0',
    engines: { vscode: '^1.110.0' },
    main: 'main.mjs',
    contributes: { languageModelChatProviders: [{ vendor: 'scripted', displayName: 'Scripted' }] },
  };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  await build({
    absWorkingDir: checkout,
    entryPoints: { ...Object.fromEntries(sources.entries()), main: 'test/support/host-main.ts' },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
}

async function runInCodeServer(profile: Profile, extension: string, tests: string): Promise<void> {
  const window = await openWindow(profile, { size: { width: 1000, height: 700 } }, (host) => ({
    payload: JSON.stringify([
      ['extensionDevelopmentPath', `vscode-remote://${host}${extension}`],
      ['extensionTestsPath', `vscode-remote://${host}${tests}`],
      ['skipWelcome', 'true'],
    ]),
  }));
  try {
    await new Promise<void>((resolve, reject) => {
      // The workbench calls this when the tests end, or when their extension host does.
      window.page.exposeFunction('codeAutomationExit', () => resolve()).catch(reject);
      window.page.once('crash', () => reject(new Error('The editor crashed.')));
      setTimeout(() => reject(new Error('The extension host suite did not end.')), TIME_LIMIT).unref();
    });
  } finally {
    await window.close();
  }
}
