/** Finds or installs the editor that `npm start` and the tests run Baton in. */
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import envPaths from 'env-paths';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, run } from './programs';

const CODE_SERVER_VERSION = '4.114.0';

export const cache = envPaths('baton', { suffix: '' }).cache;
const codeServerPrefix = join(cache, 'code-server');
const codeServerEntry = join(codeServerPrefix, 'share/code-server/out/node/entry.js');

/** `cli` is the editor's command line: a program and its first arguments. */
export type EditorProgram = { cli: [string, ...string[]] } & (
  | { kind: 'code-server' }
  | { kind: 'desktop'; executable: string }
);

/** code-server if it is installed or can be, and otherwise a downloaded desktop build. `BATON_EDITOR` overrides that. */
export async function getEditor(): Promise<EditorProgram> {
  const kind =
    process.env['BATON_EDITOR'] ||
    (existsSync(codeServerEntry) || findProgram('micromamba') ? 'code-server' : 'desktop');
  if (kind === 'code-server') return getCodeServer();
  if (kind === 'desktop') return getDesktop();
  throw new Error(`BATON_EDITOR is "${kind}". Set it to "desktop" or "code-server".`);
}

function getCodeServer(): EditorProgram {
  if (!existsSync(codeServerEntry)) {
    console.error(`Installing code-server ${CODE_SERVER_VERSION} from conda-forge in ${codeServerPrefix}.`);
    const channel = ['--override-channels', '-c', 'conda-forge'];
    run('micromamba', ['create', '-y', '-p', codeServerPrefix, ...channel, `code-server=${CODE_SERVER_VERSION}`]);
  }
  // The bin/code-server wrapper would run whichever Node is on PATH, not the one it was built for.
  return { kind: 'code-server', cli: [join(codeServerPrefix, 'bin/node'), codeServerEntry] };
}

async function getDesktop(): Promise<EditorProgram> {
  const executable = await downloadAndUnzipVSCode({ cachePath: join(cache, 'vscode') }).catch((cause: unknown) => {
    throw new Error('VS Code could not be downloaded. Check the network, or install micromamba to use code-server.', {
      cause,
    });
  });
  return { kind: 'desktop', executable, cli: [resolveCliPathFromVSCodeExecutablePath(executable)] };
}

/** Keeps an editor's settings, state and extensions in `folder`, apart from the user's own. */
export const profileArguments = (folder: string): string[] => [
  `--user-data-dir=${join(folder, 'data')}`,
  `--extensions-dir=${join(folder, 'extensions')}`,
];

export const settingsFile = (profile: string): string => join(profile, 'data/User/settings.json');

/** Where code-server keeps the password that it makes up. */
export const configFile = (profile: string): string => join(profile, 'code-server.yaml');

export function installExtension({ cli }: EditorProgram, vsix: string, profile: string): void {
  const [program, ...args] = cli;
  run(program, [...args, ...profileArguments(profile), '--install-extension', vsix, '--force'], {
    env: { ...process.env, EXTENSIONS_GALLERY: '{}', CODE_SERVER_CONFIG: configFile(profile) },
  });
}
