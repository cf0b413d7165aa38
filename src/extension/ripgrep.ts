import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** The editor's own ripgrep, so that one package serves every platform. Its place differs between versions. */
export function findRipgrep(appRoot: string, searchPath = process.env['PATH'] ?? ''): string {
  const binary = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const inEditor = ['node_modules', 'node_modules.asar.unpacked'].flatMap((modules) => [
    join(appRoot, modules, '@vscode/ripgrep-universal/bin', `${process.platform}-${process.arch}`),
    join(appRoot, modules, '@vscode/ripgrep/bin'),
    join(appRoot, modules, `@vscode/ripgrep-${process.platform}-${process.arch}/bin`),
  ]);
  const found = [...inEditor, ...searchPath.split(delimiter).filter(isAbsolute)]
    .map((folder) => join(folder, binary))
    .find((path) => existsSync(path));
  if (found) return found;
  throw new Error(`Baton found no ripgrep in the editor (${appRoot}) or on PATH. Install ripgrep and try again.`);
}
