import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { figure, ratio, time, times } from '../support/bench';
import { agentOn } from '../support/tool-agent';

const body = Array.from({ length: 30 }, (_, line) => `export const value${line} = ${line} * 2;\n`).join('');
const pathOf = (n: number) => `packages/p${n % 100}/d${n % 2000}/f${n}.ts`;

async function workspaceOf(files: number, staged: number) {
  const agent = await agentOn(
    Object.fromEntries(Array.from({ length: files }, (_, n) => [pathOf(n), `// file${n}\n${body}`])),
  );
  for (let n = 0; n < staged; n++)
    await agent.layer.write(pathOf(n * 7), Buffer.from(`// file${n * 7} staged\n${body}`));
  const bare = (...args: string[]) => promisify(execFile)(rgPath, [...args, '.'], { cwd: agent.root, maxBuffer: 1e9 });
  return { agent, bare };
}

for (const [files, staged, atMost] of [
  [10_000, 50, Infinity],
  [100_000, 500, 1.3],
]) {
  const { agent, bare } = await workspaceOf(files, staged);
  const cases: [string, string, object, string[]][] = [
    ['Grep for paths', 'Grep', { pattern: 'file77\\d\\b' }, ['-l', 'file77\\d\\b']],
    ['Grep for lines', 'Grep', { pattern: 'file77\\d\\b', output_mode: 'content' }, ['-n', 'file77\\d\\b']],
    ['Grep that matches every file', 'Grep', { pattern: 'value1\\b' }, ['-l', 'value1\\b']],
    ['Glob for a few', 'Glob', { pattern: '**/f77?.ts' }, ['--files', '-g', 'f77?.ts']],
    ['Glob for all', 'Glob', { pattern: '**/*.ts' }, ['--files', '-g', '*.ts']],
  ];
  for (const [label, tool, input, args] of cases) {
    const [ours, theirs] = await times([() => agent.ok(tool, input), () => bare(...args)], tool === 'Glob' ? 31 : 7);
    figure(`${label}, ${files} files with ${staged} staged`, ours);
    ratio('  over bare ripgrep', ours, theirs, { atMost });
  }
}

const { agent, bare } = await workspaceOf(300, 40);
const together = (search: (pattern: string) => unknown) => () =>
  Promise.all(Array.from({ length: 96 }, (_, n) => search(`file${n}\\b`)));
const ours = await time(together((pattern) => agent.ok('Grep', { pattern })));
figure('96 Greps at once, 300 files with 40 staged', ours);
ratio('  over bare ripgrep', ours, await time(together((pattern) => bare('-l', pattern))));
