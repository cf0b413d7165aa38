/** `npm start`: Baton on a fresh copy of the sample, in an editor profile of its own or, with no display, here. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { temporarySample } from '../src/demo/sample';
import { DEMO_TASK } from '../src/demo/script';
import { messageOf } from '../src/protocol/format';
import { openInBrowser } from './browser';
import { startCodeServer } from './code-server';
import {
  cache,
  configFile,
  getEditor,
  installExtension,
  profileArguments,
  settingsFile,
  type EditorProgram,
} from './editors';
import { checkout, findProgram, hasDisplay, packageExtension, run, SANDBOX_ARGUMENTS } from './programs';

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'files.autoSave': 'off',
  'remote.autoForwardPorts': false,
};

const CLI = join(checkout, 'dist/cli.js');
const { env } = process;

function baton(args: string[], cwd?: string): number {
  return spawnSync(process.execPath, [CLI, ...args], { cwd, stdio: 'inherit' }).status ?? 1;
}

async function runInTerminal(): Promise<number> {
  console.error('There is no display, so the sample task runs in this terminal.');
  run('npm', ['run', 'build']);
  if (!env['ANTHROPIC_API_KEY'] && !env['ANTHROPIC_AUTH_TOKEN'] && !env['BATON_MODEL']) return baton(['demo']);
  const sample = await temporarySample(checkout);
  console.error(`A model is set up, so it does the work, on a copy of the sample in ${sample}.`);
  return baton(['run', DEMO_TASK, '--trust'], sample) || baton(['diff'], sample);
}

async function serve(editor: EditorProgram, profile: string, sample: string): Promise<void> {
  const { url } = await startCodeServer(editor, {
    profile,
    env: { ...env, PASSWORD: undefined, HASHED_PASSWORD: undefined },
    args: ['--auth=password'],
  });
  const { password } = parse(readFileSync(configFile(profile), 'utf8')) as { password: string };
  const address = `${url}/?folder=${encodeURIComponent(sample)}`;
  console.log(`\nBaton is at ${address}\nThe password is ${password}\nPress Ctrl+C to stop.`);
  if (hasDisplay()) openInBrowser(address);
}

async function openEditor(): Promise<void> {
  const own = env['BATON_EDITOR'] === 'code-server' ? undefined : findProgram('code', 'code-insiders', 'codium');
  const editor: EditorProgram = own ? { kind: 'desktop', cli: [own], executable: own } : await getEditor();
  const profile = join(cache, `profile-${editor.kind}`);
  mkdirSync(dirname(settingsFile(profile)), { recursive: true, mode: 0o700 });
  if (!existsSync(settingsFile(profile))) writeFileSync(settingsFile(profile), JSON.stringify(SETTINGS, null, 2));

  console.error('Building Baton and installing it in an editor profile of its own.');
  installExtension(editor, packageExtension(), profile);
  const sample = await temporarySample(checkout);
  if (editor.kind === 'code-server') return serve(editor, profile, sample);
  run(editor.cli[0], [...profileArguments(profile), ...SANDBOX_ARGUMENTS, '--new-window', sample]);
  console.log(`VS Code is opening a copy of the sample in ${sample}.`);
}

try {
  if (hasDisplay() || env['BATON_EDITOR']) {
    await openEditor();
  } else {
    process.exitCode = await runInTerminal();
    console.error(`From this checkout, "baton" is: node ${CLI}`);
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
