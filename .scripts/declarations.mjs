// Writes the type declarations that the library's two entries reach to dist/types.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const root = join(import.meta.dirname, '..');
const all = join(root, 'dist/all-types');
const tsc = join(root, 'node_modules/typescript/bin/tsc');
const project = join(import.meta.dirname, 'tsconfig.library.json');
execFileSync(process.execPath, [tsc, '--project', project, '--outDir', all], { stdio: 'inherit' });

const reached = new Set(['index', join('testing', 'index')]);
for (const name of reached) {
  // The source leaves out extensions, which a user's compiler requires when it resolves as Node does.
  const text = readFileSync(join(all, `${name}.d.ts`), 'utf8').replace(
    /(?<=(?:from |import\()['"])\.[^'"]*/g,
    (path) => {
      const file = existsSync(join(all, dirname(name), `${path}.d.ts`)) ? path : `${path}/index`;
      reached.add(join(dirname(name), file));
      return `${file}.js`;
    },
  );
  const target = join(root, 'dist/types', `${name}.d.ts`);
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, text);
}
rmSync(all, { recursive: true });
