import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { configFile, profileArguments, type EditorProgram } from './editors';

export interface CodeServer {
  url: string;
  /** Ends the server, with its extension hosts and terminals. */
  stop(): Promise<void>;
}

// A signal would skip the 'exit' listeners that end the servers.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.once(signal, () => process.exit(128 + constants.signals[signal]));
}

/** Serves the editor on a free loopback port, until it is stopped or this process ends. */
export async function startCodeServer(
  { cli: [program, ...entry] }: EditorProgram,
  { profile, env, args = [] }: { profile: string; env: NodeJS.ProcessEnv; args?: string[] },
): Promise<CodeServer> {
  const server = spawn(
    program,
    [
      ...entry,
      ...profileArguments(profile),
      `--config=${configFile(profile)}`,
      '--bind-addr=127.0.0.1:0',
      '--disable-telemetry',
      '--disable-update-check',
      '--disable-getting-started-override',
      '--disable-proxy',
      '--ignore-last-opened',
      ...args,
    ],
    { env: { ...env, EXTENSIONS_GALLERY: '{}' }, detached: true, stdio: ['ignore', 'pipe', 'pipe'] },
  );
  const exited = new Promise((resolve) => server.once('exit', resolve).once('error', resolve));
  const kill = () => {
    try {
      if (server.pid) process.kill(-server.pid, 'SIGKILL');
    } catch {
      // The whole group has ended already.
    }
  };
  process.once('exit', kill);
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await exited;
  };

  let output = '';
  const url = await new Promise<string | undefined>((resolve) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        const address = /listening on (http:\/\/[\d.:]+)\//.exec(output)?.[1];
        if (address) resolve(address);
      });
    }
    void exited.then(() => resolve(undefined));
  });
  if (url) return { url, stop };
  await stop();
  throw new Error(`code-server did not start.\n${output}`);
}
