import * as z from 'zod';
import { headline } from '../../protocol/format';
import { defineTool } from '../../tools/tool';

const input = z.object({ question: z.string().trim().min(1), options: z.array(z.string()).max(12).optional() });

export const askTool = (ask: (question: string, options: string[] | undefined, call: string) => Promise<string>) =>
  defineTool({
    name: 'Ask',
    description: 'Asks the user and waits. Only for a choice that matters and that the workspace cannot settle.',
    input,
    effect: 'coordinate',
    title: ({ question }) => `Ask: ${headline(question)}`,
    run: ({ question, options }, { call }) => ask(question, options, call),
  });
