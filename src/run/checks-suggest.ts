/** What a project's own files say about how to check it, and how to install what it needs. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { locate, type Workspace } from '../staging/workspace';

export interface Suggestion {
  name: string;
  command: string;
}

/** The first lock file that a folder has names its installer. */
const INSTALLERS: { manifest: RegExp; locks: [file: string, command: string][]; unlocked?: string }[] = [
  {
    manifest: /^package\.json$/,
    locks: [
      ['pnpm-lock.yaml', 'pnpm install'],
      ['yarn.lock', 'yarn install'],
      ['bun.lock', 'bun install'],
      ['package-lock.json', 'npm install'],
    ],
    unlocked: 'npm install',
  },
  {
    manifest: /^pyproject\.toml$/,
    locks: [
      ['uv.lock', 'uv sync'],
      ['poetry.lock', 'poetry install'],
    ],
  },
  { manifest: /^requirements.*\.txt$/, locks: [['requirements.txt', 'pip install -r requirements.txt']] },
  { manifest: /^Gemfile$/, locks: [['Gemfile.lock', 'bundle install']], unlocked: 'bundle install' },
  { manifest: /^composer\.json$/, locks: [['composer.lock', 'composer install']], unlocked: 'composer install' },
];

const installerOf = (path: string) => {
  const name = posix.basename(path);
  return INSTALLERS.find(({ manifest, locks }) => manifest.test(name) || locks.some(([file]) => file === name));
};

export const namesDependencies = (path: string): boolean => installerOf(path) !== undefined;

/** The installs that these changed files call for. A package of a monorepo is installed where the lock file is. */
export function installsFor(workspace: Workspace, paths: readonly string[]): { folder: string; command: string }[] {
  const installs = new Map<string, { folder: string; command: string }>();
  for (const path of paths) {
    const installer = installerOf(path);
    if (!installer) continue;
    const { root, inner } = locate(workspace, path);
    const own = dirname(join(root.path, inner));
    let found = installer.unlocked && existsSync(own) ? { folder: own, command: installer.unlocked } : undefined;
    for (let folder = own; folder.length >= root.path.length; folder = dirname(folder)) {
      const command = installer.locks.find(([file]) => existsSync(join(folder, file)))?.[1];
      if (command) found = { folder, command };
      if (command || folder === dirname(folder)) break;
    }
    if (found) installs.set(`${found.folder}\0${found.command}`, found);
  }
  return [...installs.values()];
}

const SCRIPTS = ['build', 'typecheck', 'type-check', 'check', 'lint', 'test'];
const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) });

function scriptsIn(text: string): Record<string, string> {
  try {
    return packageSchema.parse(JSON.parse(text)).scripts;
  } catch {
    return {};
  }
}

function suggestIn(folder: string): Suggestion[] {
  const files = new Set(readdirSync(folder));
  const read = (name: string) => (files.has(name) ? new TextDecoder().decode(readFileSync(join(folder, name))) : '');
  const found = new Map<string, string>();
  const add = (applies: boolean, name: string, command: string) => {
    if (applies) found.set(found.has(name) ? `${command.split(' ')[0]?.replace('./', '')}-${name}` : name, command);
  };

  const scripts = scriptsIn(read('package.json'));
  const runner = INSTALLERS[0]?.locks.find(([file]) => files.has(file))?.[1].split(' ')[0] ?? 'npm';
  for (const name of SCRIPTS) {
    const usable = name in scripts && !/no test specified|--watch\b/.test(scripts[name] ?? '');
    add(usable, name, name === 'test' && runner !== 'bun' ? `${runner} test` : `${runner} run ${name}`);
  }
  const python = read('pyproject.toml');
  const inEnvironment = files.has('uv.lock') ? 'uv run ' : files.has('poetry.lock') ? 'poetry run ' : '';
  add(python.includes('[tool.ruff') || files.has('ruff.toml'), 'lint', `${inEnvironment}ruff check`);
  add(python.includes('[tool.mypy') || files.has('mypy.ini'), 'typecheck', `${inEnvironment}mypy .`);
  add(
    python.includes('pytest') || files.has('pytest.ini') || files.has('conftest.py'),
    'test',
    `${inEnvironment}pytest`,
  );
  add(files.has('Cargo.toml'), 'test', 'cargo test');
  add(files.has('go.mod'), 'vet', 'go vet ./...');
  add(files.has('go.mod'), 'test', 'go test ./...');
  add(files.has('pom.xml'), 'test', `${files.has('mvnw') ? './mvnw' : 'mvn'} -q test`);
  add(files.has('gradlew'), 'test', './gradlew test');
  add(
    [...files].some((name) => /\.(slnx?|csproj)$/.test(name)),
    'test',
    'dotnet test',
  );
  add(files.has('.rspec'), 'test', 'bundle exec rspec');
  for (const name of ['lint', 'check', 'test']) {
    add(!found.has(name) && new RegExp(`^${name}:`, 'm').test(read('Makefile')), name, `make ${name}`);
  }
  return [...found].map(([name, command]) => ({ name, command }));
}

/** Checks start in the first root, so those of another go there first. */
export function suggestChecks({ roots }: Workspace): Suggestion[] {
  const [first] = roots;
  return roots.flatMap((root) =>
    suggestIn(root.path).map(({ name, command }) =>
      root === first
        ? { name, command }
        : { name: `${root.name}-${name}`, command: `cd '${root.path.replaceAll("'", `'\\''`)}' && ${command}` },
    ),
  );
}
