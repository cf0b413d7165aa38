/** What the user allowed for good, by workspace. It lives in the user's folder, where a repository cannot write. */
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import * as z from 'zod';
import { messageOf } from '../protocol/format';

const grantsSchema = z.object({
  allow: z.array(z.string()).default([]),
  consents: z.record(z.string(), z.string()).default({}),
});
const storeSchema = z.object({ version: z.literal(1), workspaces: z.record(z.string(), grantsSchema) });

/** `consents` maps the digest of an entry to its title, so that a changed entry is asked about again. */
export type Grants = z.infer<typeof grantsSchema>;

const pathIn = (home: string) => join(home, 'permissions.json');

function read(home: string): z.infer<typeof storeSchema> {
  const file = pathIn(home);
  if (!existsSync(file)) return { version: 1, workspaces: {} };
  try {
    return storeSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch (error) {
    throw new Error(
      `${file} cannot be read. Repair or delete it. ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
      { cause: error },
    );
  }
}

function write(home: string, store: z.infer<typeof storeSchema>): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(pathIn(home), `${JSON.stringify(store, null, 2)}\n`, { mode: 0o600 });
}

/** The file that the user can edit. It is created if it is missing. */
export function rulesFile(home: string): string {
  if (!existsSync(pathIn(home))) write(home, read(home));
  return pathIn(home);
}

export const readGrants = (home: string, workspace: string): Grants =>
  read(home).workspaces[workspace] ?? { allow: [], consents: {} };

export function addGrants(home: string, workspace: string, added: Partial<Grants>): void {
  const store = read(home);
  const { allow = [], consents = {} } = store.workspaces[workspace] ?? {};
  store.workspaces[workspace] = {
    allow: [...new Set([...allow, ...(added.allow ?? [])])],
    consents: { ...consents, ...added.consents },
  };
  write(home, store);
}
