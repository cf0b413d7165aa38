import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';

/** Only a copy has this file, so Baton's own checkout is never taken for the sample. */
const MARKER = '.baton/demo';

const originalIn = (packageRoot: string): string => join(packageRoot, 'media', 'sample');

export async function copySample(packageRoot: string, destination: string): Promise<void> {
  await cp(originalIn(packageRoot), destination, { recursive: true });
  await writeFile(
    join(destination, MARKER),
    "This folder is a copy of Baton's sample, where the scripted demo plays.\n",
  );
}

/** Makes a fresh copy among the temporary files, and returns its path. */
export async function temporarySample(packageRoot: string): Promise<string> {
  const folder = join(await realpath(await mkdtemp(join(tmpdir(), 'baton-sample-'))), 'ledger');
  await copySample(packageRoot, folder);
  return folder;
}

export const isSample = (folder: string): boolean => existsSync(join(folder, MARKER));

/** Whether the sample's files are unchanged in `folder`. The script's edits fit no others. */
export async function isPristine(packageRoot: string, folder: string): Promise<boolean> {
  const original = originalIn(packageRoot);
  const entries = await readdir(original, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((file) => join(file.parentPath, file.name));
  const unchanged = async (path: string) => {
    const copy = await readFile(join(folder, relative(original, path))).catch(() => undefined);
    return copy?.equals(await readFile(path));
  };
  return (await Promise.all(paths.map(unchanged))).every(Boolean);
}
