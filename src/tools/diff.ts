import * as z from 'zod';
import { isWithin } from '../protocol/paths';
import { defineTool } from './tool';
import { pageOfText, withheldNote } from './wording';

export const diffTool = defineTool({
  name: 'Diff',
  description: "Show the run's staged changes as a patch.",
  input: z.object({ path: z.string().optional(), offset: z.int().min(0).optional() }),
  effect: 'read',
  title: ({ path }) => `Diff ${path ?? 'the proposal'}`,
  async run({ path, offset }, context) {
    const base = path ? await context.readable(path) : '';
    const hidden = new Set<string>();
    const patch = await context.layer.patch((file) => {
      if (!isWithin(base, file)) return false;
      if (file === base || context.mayShow(file)) return true;
      hidden.add(file);
      return false;
    });
    const text = patch.replace(/^GIT binary patch\n[^]*?(?=^diff --git |(?![^]))/gm, 'Binary file\n');
    return (pageOfText(text, offset) || (hidden.size ? '' : 'No staged changes.')) + withheldNote([...hidden]);
  },
});
