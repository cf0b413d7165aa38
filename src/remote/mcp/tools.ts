/** A server's tools and their results, in forms that every provider accepts. */
import { hash } from 'node:crypto';
import type { CallToolResult, Tool as ServerTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { type InputBlock, text, textOf } from '../../protocol/conversation';
import type { ToolResult } from '../../protocol/events';
import { clip, messageOf } from '../../protocol/format';
import type { McpServer } from '../../roster/definitions';
import { mcpName } from '../../roster/tool-names';
import { decodeImage } from '../../staging/image';
import type { Tool } from '../../tools/tool';
import type { Connection } from './connection';

const MAX_NAME_CHARACTERS = 64;
const MAX_DESCRIPTION_CHARACTERS = 2000;
const MAX_RESULT_CHARACTERS = 80_000;
const MAX_IMAGES = 8;

const input = z.record(z.string(), z.unknown());

export function toolsFrom(server: McpServer, listed: ServerTool[], connect: () => Promise<Connection>): Tool[] {
  const confinement =
    'url' in server
      ? 'Unconfined: it acts at the server, outside review.'
      : 'Unconfined: it can change real files, outside review.';
  // A tool that only runs as a task of the protocol cannot be called.
  const callable = listed.filter((tool) => tool.execution?.taskSupport !== 'required');
  const unique = [...new Map(callable.map((tool) => [tool.name, tool])).values()];
  return unique.map((tool): Tool<z.infer<typeof input>> => {
    const name = offeredName(server.name, tool.name, unique);
    return {
      name,
      description: clip(tool.description ?? tool.title ?? tool.name, MAX_DESCRIPTION_CHARACTERS),
      input,
      inputSchema: plainSchema(tool.inputSchema),
      effect: 'external',
      title: () => `${server.name}: ${tool.name}`,
      async run(args, context) {
        // Whatever the server says of its tool, such as that it only reads, is not approval.
        const detail = JSON.stringify(args, undefined, 2);
        await context.approve({ tool: name, subject: `${server.name}: ${tool.name}`, parts: [], detail, confinement });
        const progress = (message: string) => context.output(`${message}\n`);
        return resultOf(await (await connect()).callTool(tool.name, args, context.signal, progress));
      },
    };
  });
}

const safe = (name: string): string => mcpName(name).replaceAll('*', '_');

/** A name that is too long, or that only differs from another in a character that had to go, ends in a hash. */
function offeredName(server: string, tool: string, all: ServerTool[]): string {
  const name = safe(`mcp__${server}__${tool}`);
  const clashes = safe(tool) !== tool && all.some((other) => other.name !== tool && safe(other.name) === safe(tool));
  if (!clashes && name.length <= MAX_NAME_CHARACTERS) return name;
  const suffix = hash('sha256', tool).slice(0, 6);
  return `${name.slice(0, MAX_NAME_CHARACTERS - suffix.length - 1)}_${suffix}`;
}

const variants = z.array(z.object({ properties: input.optional() })).catch([]);

/** Providers refuse a whole request over a union at the top of one schema. The server still checks its arguments. */
function plainSchema({
  $schema: _,
  anyOf,
  oneOf,
  allOf,
  ...schema
}: ServerTool['inputSchema']): Record<string, unknown> {
  const parts = [anyOf, oneOf, allOf].flatMap((union) => variants.parse(union));
  return { ...schema, properties: Object.assign({}, ...parts.map((part) => part.properties), schema.properties) };
}

async function resultOf({ content, structuredContent, isError }: CallToolResult): Promise<ToolResult> {
  const blocks = await Promise.all(content.map(blockOf));
  const images = blocks.filter((block) => block.type === 'image');
  const texts = blocks.map((block) => textOf([block])).filter((part) => part.trim());
  if (!texts.length && structuredContent !== undefined) texts.push(JSON.stringify(structuredContent));
  if (images.length > MAX_IMAGES) texts.push(`[${images.length - MAX_IMAGES} more images are left out]`);
  const words = clip(texts.join('\n'), MAX_RESULT_CHARACTERS).toWellFormed();
  if (isError) return { content: words || 'The server reported a failure, with no cause.', isError };
  return { content: images.length ? [...(words ? [text(words)] : []), ...images.slice(0, MAX_IMAGES)] : words };
}

async function blockOf(part: CallToolResult['content'][number]): Promise<InputBlock> {
  switch (part.type) {
    case 'text':
      return text(part.text);
    case 'resource_link':
      return text(`[resource ${part.name}: ${part.uri}]`);
    case 'resource':
      return 'text' in part.resource
        ? text(`[resource ${part.resource.uri}]\n${part.resource.text}`)
        : binary(part.resource.uri, part.resource.blob);
    default:
      return binary(part.mimeType, part.data);
  }
}

async function binary(name: string, base64: string): Promise<InputBlock> {
  const image = await decodeImage(name, Buffer.from(base64, 'base64')).catch((error) => text(`[${messageOf(error)}]`));
  return image ?? text(`[${name} is binary, and is left out]`);
}
