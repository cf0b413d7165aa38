import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { stringify } from 'yaml';
import { configFromEnv, createCatalog } from '../../src/models/catalog';
import { createEngine } from '../../src/run/engine';
import { resultOf } from '../../src/run/result';
import { removeTree } from '../../src/shell/files';
import { folderWorkspace } from '../../src/staging/workspace';
import { call, say, startScriptedServer } from '../../src/testing';
import { temporaryFolder, writeFiles } from './files';
import { report, write } from './replies';

export * from '../../src/testing';
export * from './replies';

/** A sub-task whose brief names it, so that the script can tell who is asking. */
export const task = (id: string, more: object = {}) => ({ id, specialist: 'coder', description: `job:${id}`, ...more });
export const plan = (...sub_tasks: object[]) => call('Plan', { context: 'Keep it small.', sub_tasks });

export const whoAsks = (request): string =>
  request.tools.includes('Verdict')
    ? 'judge'
    : request.tools.includes('Remember')
      ? 'scribe'
      : (/job:([\w#./-]+)/.exec(request.prompt)?.[1] ?? 'lead');

/** Resolves once the run's state meets the condition. */
export function until(run, condition: (state) => unknown): Promise<void> {
  return new Promise((resolve) => {
    const check = () => condition(run.state) && (unsubscribe(), resolve());
    const unsubscribe = run.subscribe(check);
    check();
  });
}

const open: (() => Promise<void>)[] = [];

/** Call it in a `describe`: after each test, it closes what the test opened and checks that every history was valid. */
export function useScenarios(): void {
  afterEach(async () => {
    for (const close of open.splice(0)) await close();
  });
}

/**
 * A workspace, an engine and a scripted server. `script` gives each asker its replies: a list that is used up in
 * order, or a function. Past its list the lead answers, and a specialist writes a file named after its job and reports.
 */
export async function scenario({
  files = {},
  definitions,
  script = {},
  host = {},
  server: serverOptions,
  patience,
}: any) {
  const folder = temporaryFolder('scenario');
  const [root, home] = [join(folder, 'workspace'), join(folder, 'home')];
  const save = (path: string, content: string | Uint8Array) => writeFiles(root, { [path]: content });
  writeFiles(root, files);
  if (definitions) save('.baton/agents.yaml', stringify(definitions));

  const asked = new Map<string, number>();
  const server = await startScriptedServer(async (request) => {
    const who = whoAsks(request);
    const count = asked.get(who) ?? 0;
    asked.set(who, count + 1);
    const given = Array.isArray(script[who]) ? script[who][count] : script[who];
    const reply = typeof given === 'function' ? await given(request) : given;
    return reply ?? (who === 'lead' ? say('All done.') : [write(`${who}.txt`), report(`${who} is done.`)]);
  }, serverOptions);

  const engines: any[] = [];
  function newEngine(more: object = {}) {
    const models = createCatalog({ ...configFromEnv(server.env), patience: { backoff: 1, ...patience } });
    engines.push(
      createEngine({
        workspace: folderWorkspace(root),
        models,
        home,
        ripgrep: rgPath,
        interactive: true,
        trusted: () => true,
        ...host,
        ...more,
      }),
    );
    return engines.at(-1);
  }
  open.push(async () => {
    for (const engine of engines) await engine.dispose();
    await server.close();
    await removeTree(folder);
    assert.deepEqual(server.faults, []);
  });

  const engine = newEngine();
  const start = (options: object = {}, text = 'Do the work.') => engine.start({ text }, options);
  return {
    root,
    home,
    server,
    engine,
    newEngine,
    start,
    save,
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    requestsOf: (who: string) => server.requests.filter((request) => whoAsks(request) === who),
    async finish(options?: object, text?: string) {
      const run = await start(options, text);
      return { run, ...(await outcome(run)) };
    },
  };
}

export async function outcome(run) {
  const result = resultOf(await run.settled());
  return {
    ...result,
    statuses: Object.fromEntries(result.sub_tasks.map(({ id, status }) => [id, status])),
    attempts: Object.fromEntries(result.sub_tasks.map(({ id, attempts }) => [id, attempts])),
    paths: result.changes.map(({ path }) => path).toSorted(),
  };
}
