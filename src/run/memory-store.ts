/** Memory is one Markdown file for each agent and scope, which the user can read, edit and delete. */
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeFile } from 'atomically';
import type { Agent } from '../roster/definitions';
import { decodeText, encodeText } from '../staging/text';
import { absolutePath, type Workspace } from '../staging/workspace';
import { workspaceFolder } from './store';

type Scope = NonNullable<Agent['memory']>['scope'];
/** Project memory is a file of the workspace, so it is staged and never goes through a store. */
type PrivateScope = Exclude<Scope, 'project'>;

export interface MemoryStore {
  read(scope: PrivateScope, agent: string): Promise<string>;
  add(scope: PrivateScope, agent: string, facts: string[]): Promise<void>;
}

const fileName = (agent: string) => `${encodeURIComponent(agent).replace(/^\.|\*/g, '_')}.md`;

/** The workspace path of an agent's project memory. */
export const projectMemory = ({ roots }: Workspace, agent: string): string =>
  `${roots.length > 1 ? `${roots[0]?.name}/` : ''}.baton/memory/${fileName(agent)}`;

export function memoryFile(home: string, workspace: Workspace, scope: Scope, agent: string): string {
  if (scope === 'project') return absolutePath(workspace, projectMemory(workspace, agent));
  return join(scope === 'user' ? home : workspaceFolder(home, workspace), 'memory', fileName(agent));
}

async function decoded(bytes: Uint8Array) {
  const file = await decodeText(bytes);
  if (!file) throw new Error('The memory file is not text.');
  return file;
}

export const memoryText = async (bytes: Uint8Array | undefined): Promise<string> =>
  bytes ? (await decoded(bytes)).text : '';

/** The file with a line added for each fact, in its own encoding and line ends. */
export async function withFacts(bytes: Uint8Array | undefined, facts: string[]): Promise<Uint8Array> {
  const lines = facts.map((fact) => `- ${fact}`);
  if (!bytes) return encodeText(`${lines.join('\n')}\n`);
  const file = await decoded(bytes);
  const { text } = file;
  const end = text.includes('\r\n') ? '\r\n' : '\n';
  const added = `${text && !text.endsWith('\n') ? end : ''}${lines.join(end)}${end}`;
  return file.edit([{ start: text.length, end: text.length, text: added }]);
}

export function fileMemory(home: string, workspace: Workspace): MemoryStore {
  const bytesAt = async (file: string) => (existsSync(file) ? readFile(file) : undefined);
  return {
    read: async (scope, agent) => memoryText(await bytesAt(memoryFile(home, workspace, scope, agent))),
    async add(scope, agent, facts) {
      const file = memoryFile(home, workspace, scope, agent);
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeFile(file, Buffer.from(await withFacts(await bytesAt(file), facts)), { mode: 0o600 });
    },
  };
}
