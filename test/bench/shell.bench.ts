/** What running on a staged view adds to a command, by the size of the workspace. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freezeView, noticeChanges } from '../../src/run/checked-view';
import { figure, ratio, time } from '../support/bench';
import { commitAll } from '../support/git';
import { disposeShells, shellOn } from '../support/shell';
import { stage } from '../support/staging';

const TARGET_MS = 50;

for (const count of [2000, 20_000]) {
  const files = Array.from({ length: count }, (_, n) => [
    `packages/p${n % 40}/d${n % (count / 10)}/f${n}.ts`,
    `export const n = ${n};\n`,
  ]);
  const project = stage({ ...Object.fromEntries(files), '.gitignore': '.env\n', '.env': 'A=1\n' });
  commitAll(project.root);
  const bare = await time(() => promisify(execFile)('bash', ['--norc', '-c', 'true'], { cwd: project.root }), 21);
  figure(`${count} files: bash alone`, bare);

  const site = { staging: project.staging, home: project.journal.folder };
  const freeze = async () => project.journal.emit((await freezeView(site, project.staging.proposal, [])).started);
  figure(`${count} files: noting what checks run on`, await project.journal.hold(() => time(freeze)));
  figure(`${count} files: looking for what has changed since`, await time(() => noticeChanges(site)));

  for (const backend of ['overlay', 'copy'] as const) {
    const { shell, agent } = shellOn(project, backend);
    const worker = await agent(backend);
    for (const [path] of files.slice(0, 40)) await worker.write(path, 'staged\n');
    const start = performance.now();
    await worker.sh('true');
    const first = performance.now() - start;
    if ((await shell.backend()).name !== backend) {
      console.log(`  The ${backend} backend does not work here.`);
      continue;
    }
    const runs = backend === 'overlay' ? 21 : 5;
    const label = `${count} files, 40 staged, ${backend}:`;
    const extra = (await time(() => worker.sh('true'), runs)) - bare;
    figure(`${label} first command`, first);
    figure(`${label} extra for each later one`, extra);
    figure(`${label} extra if it edits a file`, (await time(() => worker.sh(`echo >> ${files[0][0]}`), runs)) - bare);
    const stop = new AbortController();
    let stoppedAt = 0;
    const onOutput = () => {
      stoppedAt = performance.now();
      stop.abort();
    };
    const command = {
      script: 'setsid sleep 60 & echo started; wait',
      timeoutMs: 60_000,
      signal: stop.signal,
      onOutput,
    };
    await shell.run(backend, worker.layer, command).catch(() => {});
    figure(`${label} from Stop to its end`, performance.now() - stoppedAt);
    if (backend === 'overlay') ratio(`${label} extra, against ${TARGET_MS} ms`, extra, TARGET_MS, { atMost: 1 });
  }
  await disposeShells();
}
