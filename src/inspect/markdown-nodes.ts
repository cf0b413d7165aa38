/** Builds Markdown as a tree, so that no text from a model or a file can become markup by accident. */
import type { BlockContent, Heading, Nodes, PhrasingContent } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';

const markdown = remark().use(remarkGfm, { tablePipeAlign: false }).data('settings', { bullet: '-' });

const inline = (value: string): PhrasingContent[] => [{ type: 'text', value }];

export const heading = (depth: Heading['depth'], value: string): BlockContent => ({
  type: 'heading',
  depth,
  children: inline(value),
});

export const paragraph = (value: string): BlockContent => ({ type: 'paragraph', children: inline(value) });

export const label = (value: string): BlockContent => ({
  type: 'paragraph',
  children: [{ type: 'strong', children: inline(value) }],
});

export const code = (value: string, lang?: string): BlockContent => ({
  type: 'code',
  lang,
  value: value.replace(/\n$/, ''),
});

/** Nothing, for no items. */
export const list = (items: string[]): BlockContent[] =>
  items.length
    ? [
        {
          type: 'list',
          spread: false,
          children: items.map((item) => ({ type: 'listItem', children: [paragraph(item)] })),
        },
      ]
    : [];

export const table = (...rows: string[][]): BlockContent => ({
  type: 'table',
  children: rows.map((row) => ({
    type: 'tableRow',
    children: row.map((cell) => ({ type: 'tableCell', children: inline(cell.replace(/\s+/g, ' ')) })),
  })),
});

/** A viewer would fetch an image or run a link's command, and a reference reaches into the rest of the document. */
const isActive = (node: Nodes): boolean =>
  /^html$|^image|reference$|definition$/i.test(node.type) || (node.type === 'link' && !/^https?:/i.test(node.url));

/** Quotes Markdown that someone else wrote, keeping its formatting and showing its active parts as text. */
export function quote(source: string): BlockContent {
  function disarm(node: Nodes, inBlock: boolean): Nodes {
    if (isActive(node)) {
      const value = source.slice(node.position?.start.offset, node.position?.end.offset);
      return inBlock ? paragraph(value) : { type: 'text', value };
    }
    if (!('children' in node)) return node;
    const holdsBlocks = ['root', 'blockquote', 'listItem'].includes(node.type);
    return Object.assign(node, { children: node.children.map((child) => disarm(child, holdsBlocks)) });
  }
  const blocks = markdown.parse(source).children.map((node) => disarm(node, true));
  return { type: 'blockquote', children: blocks as BlockContent[] };
}

export const render = (children: BlockContent[]): string => markdown.stringify({ type: 'root', children });
