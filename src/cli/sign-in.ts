import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SignInHost } from '../remote/mcp/sign-in';
import { batonHome } from '../run/home';

const fileOf = (key: string): string => join(batonHome(), 'sign-ins', `${key}.json`);

/** OAuth for MCP servers, with tokens in files that only the user can read. Without a terminal, stored ones still work. */
export const terminalSignIn = (interactive: boolean): SignInHost => ({
  secrets: {
    get: async (key) => (existsSync(fileOf(key)) ? readFileSync(fileOf(key), 'utf8') : undefined),
    store: async (key, value) => (await import('atomically')).writeFile(fileOf(key), value, { mode: 0o600 }),
  },
  async open(page) {
    if (!interactive)
      throw new Error('It needs a sign-in. Run once in a terminal, or give it an Authorization header.');
    // The live list of agents would otherwise be redrawn over the address.
    (await import('log-update')).logUpdateStderr.clear();
    process.stderr.write(`An MCP server needs you to sign in. Open this in a browser on this machine:\n${page.href}\n`);
  },
});
