import { text, type InputBlock } from '../protocol/conversation';
import { clip } from '../protocol/format';
import type { Attachment, UserInput } from '../protocol/input';
import { attachFile } from '../tools/attach';
import type { ToolContext } from '../tools/tool';

const ATTACHMENT_CHARS = 100_000;
/** Past this, further files are only named, and the agent reads those that it needs. */
const ATTACHED_FILES_CHARS = 300_000;

const tagged = (tag: string, attributes: string, body: string) =>
  text(`<${tag}${attributes}>\n${clip(body, ATTACHMENT_CHARS)}\n</${tag}>`);

export async function attachFiles(paths: string[], context: ToolContext): Promise<InputBlock[]> {
  const blocks: InputBlock[] = [];
  let size = 0;
  for (const [index, path] of paths.entries()) {
    if (size > ATTACHED_FILES_CHARS)
      return [...blocks, text(`[Not attached, for length: ${paths.slice(index).join(', ')}]`)];
    for (const block of await attachFile(path, context)) {
      size += block.type === 'text' ? block.text.length : 0;
      blocks.push(block);
    }
  }
  return blocks;
}

async function render(attachment: Attachment, context: ToolContext): Promise<InputBlock[]> {
  switch (attachment.kind) {
    case 'file':
      return attachFiles([attachment.path], context);
    case 'image':
      return [text(`Image: ${attachment.name}`), { type: 'image', source: attachment.source }];
    case 'data':
      return [
        tagged(
          'data',
          ` name=${JSON.stringify(attachment.name)}`,
          typeof attachment.value === 'string' ? attachment.value : JSON.stringify(attachment.value),
        ),
      ];
    case 'problems': {
      // A diagnostic can quote the line that it is about.
      const lines = attachment.problems.map(
        ({ path, line, severity, message }) =>
          `${path}:${line} ${severity}: ${context.mayShow(path) ? message : '(withheld)'}`,
      );
      return [tagged('problems', '', lines.join('\n'))];
    }
    case 'selection': {
      const { path, from, to } = attachment;
      const shown =
        context.mayShow(path) ||
        (await context.readable(path).then(
          () => true,
          () => false,
        ));
      return [
        tagged(
          'selection',
          ` path=${JSON.stringify(path)} lines="${from}-${to}"`,
          shown ? attachment.text : '(withheld: this file may hold secrets)',
        ),
      ];
    }
  }
}

export async function renderInput(
  { text: words, attachments = [] }: UserInput,
  context: ToolContext,
): Promise<InputBlock[]> {
  const blocks: InputBlock[] = words.trim() ? [text(words)] : [];
  for (const attachment of attachments) blocks.push(...(await render(attachment, context)));
  return blocks;
}
