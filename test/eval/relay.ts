/**
 * `npm run relay -- <folder>`: a Messages endpoint on loopback whose model is whoever writes the replies.
 * Each agent's conversation gets a folder, with `N.request.md` for each turn. It waits for `N.reply.json` beside it.
 */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../src/protocol/format';
import { call, say, startScriptedServer, type ScriptedRequest } from '../../src/testing';

const POLL_MS = 250;
const folder = resolve(process.argv[2] ?? 'relay');
const conversations = new Map<string, string>();
const replySchema = z.array(
  z.union([z.object({ tool: z.string(), input: z.unknown() }), z.object({ text: z.string() })]),
);

/** The whole request on a first turn, and afterwards what was added to it. */
function render({ turn, system, body, results, lastText }: ScriptedRequest): string {
  const tools = (body.tools ?? []).map(
    ({ name, description, input_schema }) => `## ${name}\n${description}\n${JSON.stringify(input_schema)}`,
  );
  const sections = [
    ...(turn ? [] : [`# System\n${system}`, `# Tools\n${tools.join('\n')}`]),
    ...results.map(({ name, text, isError }) => `# ${isError ? 'Error from' : 'Result of'} ${name}\n${text}`),
    ...(lastText ? [`# User\n${lastText}`] : []),
  ];
  return `${sections.join('\n\n')}\n`;
}

function conversationOf({ system, prompt, tools }: ScriptedRequest): string {
  const key = createHash('sha1').update(system).update(prompt).digest('hex');
  if (!conversations.has(key))
    conversations.set(
      key,
      join(folder, `${conversations.size + 1}-${tools.includes('Plan') ? 'coordinator' : 'agent'}`),
    );
  return conversations.get(key)!;
}

async function relay(request: ScriptedRequest) {
  const conversation = conversationOf(request);
  const file = (kind: string) => join(conversation, `${request.turn + 1}.${kind}`);
  mkdirSync(conversation, { recursive: true });
  writeFileSync(file('request.json'), JSON.stringify(request.body, null, 2));
  writeFileSync(file('request.md'), render(request));
  for (; !request.signal.aborted; await sleep(POLL_MS)) {
    if (!existsSync(file('reply.json'))) continue;
    try {
      const blocks = replySchema.parse(JSON.parse(readFileSync(file('reply.json'), 'utf8')));
      return blocks.map((block) => ('tool' in block ? call(block.tool, block.input) : say(block.text)));
    } catch (error) {
      writeFileSync(file('reply.error'), messageOf(error));
    }
  }
  return [];
}

const { env } = await startScriptedServer(relay);
console.error(`Requests go to ${folder}. A reply is a JSON list of { "text": … } and { "tool": …, "input": … }.`);
// A model that Baton does not know is given as long as it takes to start its reply.
console.log(
  Object.entries({ ...env, BATON_MODEL: 'anthropic/relay', BATON_OUTAGE_SECONDS: 86_400 })
    .map(([name, value]) => `export ${name}=${value}`)
    .join('\n'),
);
