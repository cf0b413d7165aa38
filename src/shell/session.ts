/** Commands that run one after another on one view, and share a temp folder. */
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, mkdir, mkdtemp, realpath, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatDuration, messageOf } from '../protocol/format';
import type { View } from '../staging/view';
import type { Delta, Job, Mount } from './backend';
import { startFailure } from './bubblewrap';
import { findBash, UNATTENDED } from './environment';
import { removeTree } from './files';
import { leftStash } from './git';
import type { Machine } from './machine';
import { captureOutput } from './output';
import { runProcess, type Launch } from './process';
import type { Command, Outcome } from './shell';
import { createStack, type Sheet } from './stack';
import { stagedSheets, type Overlay } from './staged-sheet';

interface Footing {
  view: Pick<View, 'overlay'>;
  /** Side layers, under and over the staged files. */
  under: Sheet[];
  over?: Sheet[];
}

/** Takes what a command changed, before its files are gone. If it throws, nothing is kept. */
type Keep = (delta: Delta, from: { job: Job; staged: Overlay; startedAt: number }) => Promise<void>;

export interface Session {
  run(footing: Footing, command: Command, keep?: Keep): Promise<Outcome>;
  /** How to start `argv` on the view, for the user. It holds until the session closes. */
  launch(footing: Footing, argv: string[]): Promise<Launch>;
  close(): Promise<void>;
}

/** Linux takes 128 KB in one argument. */
const MAX_SCRIPT = 100_000;

/** Replaces whole paths only: `/a/app` is not in `/a/app2`. */
function movePaths(text: string, from: readonly string[], to: readonly string[]): string {
  const moves = new Map(from.flatMap((path, index) => (path === to[index] ? [] : [[path, to[index] ?? path]])));
  if (!moves.size) return text;
  const paths = [...moves.keys()].map((path) => path.replace(/[^\w/]/g, '\\$&'));
  return text.replace(
    new RegExp(`(?<![\\w.-])(${paths.join('|')})(?![\\w.-])`, 'g'),
    (path) => moves.get(path) ?? path,
  );
}

export async function openSession(machine: Machine): Promise<Session> {
  const { roots, backend, places } = machine;
  const rootPaths = roots.map(({ path }) => path);
  const folder = await places.makeScratch('session');
  // Where the real path shows, it must be short enough to hold a socket.
  const temp = await realpath(await mkdtemp(join(backend.inPlace ? folder : tmpdir(), 'baton-')));
  await mkdir(join(machine.runFolder, 'logs'), { recursive: true });
  const materialize = stagedSheets(roots, join(folder, 'staged'));
  const launched: Mount[] = [];

  async function prepare(
    { view, under, over = [] }: Footing,
    command: Pick<Command, 'network' | 'signal' | 'mayShow'>,
  ) {
    const startedAt = Date.now() + 1;
    const [overlay, secrets, scratch] = await Promise.all([
      view.overlay(),
      machine.secrets(),
      mkdtemp(join(folder, 'c-')),
    ]);
    const staged = new Map([...overlay].map(([path, content]) => [machine.inward(path), content]));
    const sheets = await materialize(staged);
    const hidden = secrets.filter((path) => !command.mayShow?.(machine.outward(path)));
    const stack = createStack(roots, [sheets.deleted, ...under, sheets.staged, ...over, machine.without(hidden)]);
    const { network = false, signal } = command;
    const job: Job = { stack, repositories: machine.repositories, hidden, scratch, temp, network, signal };
    return { job, staged, startedAt, mount: await backend.mount(job) };
  }

  function launchOf(mount: Mount, argv: string[], env?: NodeJS.ProcessEnv): Launch {
    const moved = Object.entries(mount.env).map(([name, value = '']) => [
      name,
      movePaths(value, rootPaths, mount.locations),
    ]);
    return { argv: [...mount.wrapper, ...argv], cwd: mount.cwd, env: { ...Object.fromEntries(moved), ...env } };
  }

  /** A copy's path may hold spaces where the workspace's has none, so a command gets a plain link to it. */
  async function aliases(locations: string[]): Promise<string[]> {
    if (backend.inPlace) return locations;
    const links = await mkdtemp(join(temp, 'root-'));
    await Promise.all(locations.map((location, index) => symlink(location, join(links, `${index}`), 'junction')));
    return locations.map((_, index) => join(links, `${index}`).replaceAll('\\', '/'));
  }

  async function execute(mount: Mount, command: Command) {
    const words = command.script.slice(0, 30).match(/[a-z\d]+/gi) ?? [];
    const log = `logs/${[...words, randomUUID().slice(0, 8)].join('-')}.log`;
    const logFile = join(machine.runFolder, log);
    const links = await aliases(mount.locations);
    const asSeen = (text: string) => movePaths(movePaths(text, mount.locations, rootPaths), links, rootPaths);
    command.onStart?.(log);
    const output = captureOutput(logFile, command.onOutput && ((text) => command.onOutput?.(asSeen(text))));
    const stop = new AbortController();
    const stopOnAbort = () => stop.abort();
    const timer = setTimeout(
      () => stop.abort(`it timed out after ${formatDuration(command.timeoutMs)}`),
      command.timeoutMs,
    );
    for (const signal of [command.signal, output.full]) signal.addEventListener('abort', stopOnAbort);
    try {
      command.signal.throwIfAborted();
      const script = (command.prelude ?? '') + movePaths(command.script, rootPaths, links);
      const launch = launchOf(mount, [findBash(), '--norc', '-c', script, 'bash'], { ...UNATTENDED, ...command.env });
      const exitCode = await runProcess(launch, { input: command.input, signal: stop.signal, onOutput: output.write });
      command.signal.throwIfAborted();
      const { text, cut } = output.close();
      const stopped = exitCode === null ? messageOf(output.full.reason ?? stop.signal.reason) : undefined;
      const name = `output-${log.slice(-12)}`;
      if (cut) await copyFile(logFile, join(temp, name), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      return { exitCode, stopped, output: asSeen(text), log, fullOutput: cut ? join(mount.temp, name) : undefined };
    } finally {
      clearTimeout(timer);
      command.signal.removeEventListener('abort', stopOnAbort);
      output.close();
    }
  }

  async function collect(mount: Mount, job: Job): Promise<Delta> {
    for (const [index, repository] of job.repositories.entries()) {
      if (repository && (await leftStash(repository, mount.gitFolders[index] ?? ''))) {
        throw new Error(
          'a stash does not outlast its command, so the work in it would be lost. Stash and pop in one command',
        );
      }
    }
    return mount.collect();
  }

  return {
    async run(footing, command, keep) {
      if (Buffer.byteLength(command.script) > MAX_SCRIPT || command.script.includes('\0')) {
        throw new Error(`A command is text of at most ${MAX_SCRIPT} bytes. Write it to a file and run that.`);
      }
      const { mount, ...from } = await prepare(footing, command);
      try {
        const ran = await execute(mount, command);
        const failure = ran.exitCode === 1 && !ran.output && startFailure(from.job.scratch);
        if (failure) throw new Error(`The command did not run, because its sandbox could not start (${failure}).`);
        const outcome: Outcome = { ...ran, backend: backend.info, hidden: from.job.hidden.map(machine.outward) };
        // What was cut short may be half written.
        if (!keep || ran.stopped) return outcome;
        const kept = collect(mount, from.job).then((delta) => keep(delta, from));
        return { ...outcome, discarded: await kept.then(() => undefined, messageOf) };
      } finally {
        mount.release();
        void places.later(() => removeTree(from.job.scratch));
      }
    },
    async launch(footing, argv) {
      const { mount } = await prepare(footing, {
        network: true,
        signal: new AbortController().signal,
        mayShow: () => true,
      });
      launched.push(mount);
      return launchOf(mount, argv);
    },
    async close() {
      await places.later(async () => {
        for (const mount of launched.splice(0)) mount.release();
        await removeTree(temp);
        await removeTree(folder);
      });
    },
  };
}
