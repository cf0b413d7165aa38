import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { say, startScriptedServer } from '../../../src/testing/scripted-server';
import { startCompanyNetwork } from '../../support/proxy';
import { closeServers, closing } from '../../support/servers';

// Node reads extra certificates only when it starts.
const ASK = `
  const { configFromEnv, createCatalog } = await import(${JSON.stringify(new URL('../../../src/models/catalog.ts', import.meta.url).href)});
  const model = await createCatalog(configFromEnv(process.env)).resolve();
  const request = { system: '', tools: [], maxTokens: 9, messages: [{ role: 'user', content: [{ type: 'text', text: 'Hello' }] }] };
  const reply = model.reply(request, { signal: new AbortController().signal, onEvent() {} });
  console.log(await reply.then(({ blocks }) => blocks[0].text, (error) => error.message));`;

async function askWith(env: Record<string, string>): Promise<string> {
  const options = { env: { PATH: process.env.PATH, ANTHROPIC_API_KEY: 'key', ...env } };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import=tsx', '--input-type=module', '-e', ASK],
    options,
  );
  return stdout.trim();
}

describe('a network with a proxy and its own certificates', function () {
  this.timeout(120_000);
  afterEach(closeServers);

  it('is reached through HTTPS_PROXY once NODE_EXTRA_CA_CERTS trusts it', async () => {
    const server = closing(await startScriptedServer(() => say('Through.')));
    const network = await startCompanyNetwork(server.url);
    const env = { ANTHROPIC_BASE_URL: network.url, HTTPS_PROXY: network.proxy };
    assert.match(await askWith(env), /certificate of .* is not trusted.*NODE_EXTRA_CA_CERTS/);
    assert.equal(server.requests.length, 0);
    assert.equal(await askWith({ ...env, NODE_EXTRA_CA_CERTS: network.certificate }), 'Through.');
    assert.equal(network.tunnels.length, 2);
  });

  it('never sends a request for this machine to the proxy', async () => {
    const server = closing(await startScriptedServer(() => say('Direct.')));
    const { proxy } = await startCompanyNetwork(server.url);
    assert.equal(await askWith({ ...server.env, HTTP_PROXY: proxy }), 'Direct.');
  });
});
