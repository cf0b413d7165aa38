import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createBaton, type BatonOptions, type OwnBaton } from '../index';
import { loadRoster } from '../roster/load';
import { removeTree } from '../shell/files';
import { canned } from './agents';
import { call, startScriptedServer, type Script, type ScriptedRequest, type ScriptedServer } from './scripted-server';

export interface TestBatonOptions extends Pick<BatonOptions, 'ask'> {
  /** The workspace. By default it is a scratch folder that holds `files`. */
  folder?: string;
  files?: Record<string, string>;
  /** How each agent behaves. One that the workspace does not define is defined here, and can read and write. */
  agents?: Record<string, Script | string>;
  coordinator?: Script | string;
  judge?: Script;
  /** Writes agents' memory. By default it keeps nothing. */
  scribe?: Script;
}

export interface TestBaton extends OwnBaton {
  folder: string;
  server: ScriptedServer;
  /** Removes the scratch folders. It rejects if a script threw or a request was invalid. */
  close(): Promise<void>;
}

async function save(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

/** The real engine on a scripted model, with its runs in a scratch folder. */
export async function createTestBaton({
  files = {},
  agents = {},
  coordinator,
  judge,
  scribe,
  ask,
  ...options
}: TestBatonOptions = {}): Promise<TestBaton> {
  const scratch = await mkdtemp(join(tmpdir(), 'baton-test-'));
  const [home, folder] = [join(scratch, 'home'), options.folder ?? join(scratch, 'workspace')];
  if (options.folder === undefined) {
    await mkdir(folder);
    for (const [path, content] of Object.entries(files)) await save(join(folder, path), content);
  }
  const known = async () => (await loadRoster({ roots: [folder], home })).definitions.agents;
  const defined = new Set((await known()).map(({ name }) => name));
  const standIn = (name: string) => [
    name,
    { description: `A scripted ${name}.`, prompt: `You are the scripted ${name}.`, tools: ['Read', 'Write', 'Edit'] },
  ];
  const standIns = Object.keys(agents)
    .filter((name) => !defined.has(name))
    .map(standIn);
  await save(join(home, 'agents.yaml'), JSON.stringify({ agents: Object.fromEntries(standIns) as object }));
  // A request names no agent, but its system prompt starts with the agent's own.
  const byPrompt = (await known())
    .filter(({ name }) => Object.hasOwn(agents, name))
    .toSorted((a, b) => b.prompt.length - a.prompt.length);

  function scriptFor({ tools, system }: ScriptedRequest): Script | string | undefined {
    if (tools.includes('Verdict')) return judge;
    if (tools.includes('Remember')) return scribe ?? (() => call('Remember', { facts: [] }));
    if (tools.includes('Plan') && !tools.includes('Report')) return coordinator;
    return agents[byPrompt.find(({ prompt }) => system.startsWith(prompt))?.name ?? ''];
  }

  const server = await startScriptedServer((request) => {
    const script = scriptFor(request);
    if (script === undefined)
      throw new Error(`No script was given for the agent whose prompt starts: ${request.system.slice(0, 80)}`);
    return (typeof script === 'string' ? canned(script) : script)(request);
  });
  const baton = createBaton({ folder, home, ask, env: server.env });
  return {
    ...baton,
    folder,
    server,
    async close() {
      await baton.close();
      await server.close();
      await removeTree(scratch);
      if (server.faults.length) throw new Error(server.faults.join('\n'));
    },
  };
}
