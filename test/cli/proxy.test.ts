import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { baton } from '../support/cli';
import { startProtectedServer } from '../support/mcp';
import { startCompanyNetwork } from '../support/proxy';
import { call, say, scenario, useScenarios } from '../support/scenario';
import { closeServers, closing, listen } from '../support/servers';

describe('the CLI behind a proxy, with its own certificates', () => {
  useScenarios();
  afterEach(closeServers);

  it('calls an MCP server through it', async () => {
    const network = await startCompanyNetwork(new URL(closing(await startProtectedServer()).url).origin);
    const server = { url: `${network.url}/mcp`, headers: { Authorization: 'Bearer first' } };
    const s = await scenario({
      files: { '.mcp.json': JSON.stringify({ mcpServers: { s: server } }) },
      definitions: { agents: { user: { description: 'Echoes.', tools: ['mcp__s__echo'] } } },
      script: { lead: ({ turn, results }) => (turn ? say(results[0].text) : call('mcp__s__echo', { message: 'hi' })) },
    });
    const args = ['run', 'Echo.', '--agent', 'user', '--trust', '--allow', 'mcp__s'];
    const env = { HTTPS_PROXY: network.proxy };
    assert.match((await baton(s, args, { env })).stderr, /self.signed certificate/);
    const trusting = { ...env, NODE_EXTRA_CA_CERTS: network.certificate };
    assert.match((await baton(s, args, { env: trusting })).stdout, /Echo: hi/);
  });

  it('fetches a page through it, whose name only the proxy knows', async () => {
    const site = await listen(createServer((_, response) => response.end('Inside.')));
    const network = await startCompanyNetwork(site.url);
    const { proxy, certificate } = network;
    const fetching = `
      const { agentOn } = await import(${JSON.stringify(new URL('../support/tool-agent.ts', import.meta.url).href)});
      const { webFetchTool } = await import(${JSON.stringify(new URL('../../src/tools/web-fetch.ts', import.meta.url).href)});
      const agent = await agentOn({}, { tools: [webFetchTool(async () => [])], allow: ['WebFetch'] });
      console.log(await agent.ok('WebFetch', { url: '${network.url}' }));`;
    const env = { PATH: process.env.PATH, HTTPS_PROXY: proxy, NODE_EXTRA_CA_CERTS: certificate };
    const args = ['--import=tsx', '--input-type=module', '-e', fetching];
    assert.equal((await promisify(execFile)(process.execPath, args, { env })).stdout, 'Inside.\n');
  });
});
