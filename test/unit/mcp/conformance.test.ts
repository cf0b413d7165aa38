import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { cache } from '../../../.scripts/editors';
import { checkout } from '../../../.scripts/programs';

/**
 * Left out are the scenarios for elicitation, hosted client metadata and sign-in without a user, which Baton lacks,
 * and `auth/2025-03-26-oauth-metadata-backcompat`, whose server names the wrong issuer (RFC 8414) and is refused.
 */
const SCENARIOS = `initialize tools_call sse-retry auth/metadata-default auth/metadata-var1 auth/metadata-var2
  auth/metadata-var3 auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
  auth/scope-step-up auth/scope-retry-limit auth/token-endpoint-auth-basic auth/token-endpoint-auth-post
  auth/token-endpoint-auth-none auth/pre-registration
  auth/2025-03-26-oauth-endpoint-fallback auth/resource-mismatch auth/offline-access-scope
  auth/offline-access-not-supported`.split(/\s+/);

describe('the MCP conformance scenarios', () => {
  // The runner needs Node 22, which code-server brings along.
  const node = parseInt(process.versions.node) >= 22 ? process.execPath : join(cache, 'code-server/bin/node');
  const runner = join(checkout, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
  let folder;

  before(async function () {
    if (!existsSync(node)) {
      console.log('    Skipped: the conformance runner needs Node 22.');
      this.skip();
    }
    folder = mkdtempSync(join(tmpdir(), 'baton-conformance-'));
    const entryPoints = [join(checkout, 'test/fixtures/mcp/conformance-client.ts')];
    const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
    await build({
      entryPoints,
      outdir: folder,
      outExtension: { '.js': '.mjs' },
      splitting: true,
      bundle: true,
      format: 'esm',
      platform: 'node',
      banner,
    });
  });
  after(() => folder && rmSync(folder, { recursive: true }));

  for (const scenario of SCENARIOS) {
    it(scenario, async () => {
      const args = [runner, 'client', '--command', 'node conformance-client.mjs', '--scenario', scenario];
      const output = await new Promise<string>((resolve) =>
        execFile(node, args, { cwd: folder }, (_, stdout, stderr) => resolve(stdout + stderr)),
      );
      assert.match(output, /OVERALL: PASSED/);
      // A client that crashed would pass the scenarios that it is meant to refuse.
      if (output.includes('Client exited')) assert.match(output, /The MCP server "test"/);
    });
  }
});
