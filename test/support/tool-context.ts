import { randomUUID } from 'node:crypto';
import { sharedController } from '../../src/run/control';
import { createGate } from '../../src/tools/gate';
import { covers } from '../../src/tools/rules';

/** Calls tools through the real gate. Approvals are refused unless `allow` covers them or `ask` returns. */
export function gateOn(layer, tools, options: any = {}) {
  const { roster = tools.map((tool) => tool.name), deny = [], writes, allow = [], trusted = true } = options;
  const events: any[] = [];
  const asked: any[] = [];
  const gate = createGate({
    tools,
    layer,
    policy: {
      roster,
      deny,
      writes: writes ? [writes] : [],
      approved: (permission) => covers(allow, permission),
      async ask(permission) {
        asked.push(permission);
        if (!options.ask) throw new Error('The user refused.');
        await options.ask(permission);
      },
    },
    origin: options.origin ?? { attempt: 'a1', agent: 'coder' },
    signal: options.signal ?? sharedController().signal,
    seen: new Set(),
    emit: (event) => events.push(event),
    trusted: () => trusted,
    planValid: async () => {},
  });
  const call = (name: string, input: unknown) => gate.call({ type: 'tool_use', id: randomUUID(), name, input });
  return { call, events, asked, specs: gate.specs, context: gate.contextFor('Read', 'attachment') };
}
