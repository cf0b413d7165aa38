import * as z from 'zod';
import { encodeText } from '../staging/text';
import { hasLineNumbers } from './excerpt';
import { readText, stageText } from './files';
import { changeText, withLf } from './line-ends';
import { defineTool } from './tool';

export const writeTool = defineTool({
  name: 'Write',
  description: 'Create a file, or overwrite one you have read.',
  input: z.object({ file_path: z.string(), content: z.string() }),
  effect: 'stage',
  title: ({ file_path }) => `Write ${file_path}`,
  async run({ file_path, content }, context) {
    const { layer, seen } = context;
    const path = await context.writable(file_path);
    const stat = await layer.stat(path);
    if (stat?.mode === 'folder') throw new Error(`${file_path} is a folder. Name a file inside it.`);
    if (stat?.size && !seen.has(path)) throw new Error(`${path} exists, and you have not read it. Read it first.`);

    const file = stat && (await readText(layer, path));
    if (file && hasLineNumbers(content) && !hasLineNumbers(file.text))
      throw new Error('content holds the "N→" line numbers that Read adds. Leave them out.');
    const change = file
      ? await changeText(path, file, [
          { start: 0, end: withLf(file.text).length, text: content.replace(/^\uFEFF/, '') },
        ])
      : { path, before: undefined, after: content, bytes: await encodeText(content, layer.workspace.encoding?.(path)) };
    if (change.after === change.before) return 'Unchanged: the file holds this text already, and keeps its line ends.';
    const result = await stageText(context, [change], file ? 'Written.' : 'Created.');
    seen.add(path);
    return result;
  },
});
