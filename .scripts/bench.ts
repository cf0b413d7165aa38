/** `npm run bench [-- <part of a file's name>...]`. Each file gets a process of its own, and the built dist/. */
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './programs';

const folder = join(checkout, 'test/bench');
const wanted = process.argv.slice(2);
const all = readdirSync(folder).filter((file) => file.endsWith('.bench.ts'));
const files = all.filter((file) => !wanted.length || wanted.some((part) => join(folder, file).includes(part)));
if (!files.length) throw new Error(`No benchmark matches. There are: ${all.join(', ')}.`);

for (const file of files) {
  console.log(`\n${file}`);
  const { status } = spawnSync(process.execPath, ['--expose-gc', '--import=tsx', join(folder, file)], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
