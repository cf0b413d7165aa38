import { memo, useState } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Boundary } from './boundary';
import { FileLink } from './controls';
import { piecesOf, readsInPieces } from './markdown-pieces';
import './markdown.css';

/** Past this, parsing would stall the page, so the text is shown as it is. */
const MAX_PARSED_CHARS = 40_000;
const PLUGINS = [remarkGfm];
const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;
const FILE_PLACE = /^(?<path>[^:#?]+)(?:(?::|#L)(?<line>\d+)[-:\dL]*)?$/;

const COMPONENTS: Components = {
  // The editor opens web links, and asks first about domains that the user has not trusted.
  a({ href = '', children }) {
    if (WEB_ADDRESS.test(href))
      return (
        <a href={href} title={href}>
          {children}
        </a>
      );
    const { path, line } = FILE_PLACE.exec(href.replaceAll('%20', ' '))?.groups ?? {};
    if (!path || path.startsWith('//')) return children;
    return (
      <FileLink path={path} line={line ? Number(line) : undefined}>
        {children}
      </FileLink>
    );
  },
  // Loading an image would send its address, and whatever a model put in it, to a server.
  img: ({ alt }) => <span className="muted">[image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />,
};

const keepAddress = (address: string) => address;

const Parsed = memo(function Parsed({ text }: { text: string }) {
  const plain = <p className="plain">{text}</p>;
  if (text.length > MAX_PARSED_CHARS) return plain;
  return (
    <Boundary fallback={() => plain}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={keepAddress}>
        {text}
      </ReactMarkdown>
    </Boundary>
  );
});

/** Text from a model. Raw HTML stays text, and nothing is fetched. */
export function Markdown({ text, streaming }: { text: string; streaming?: boolean }) {
  // A text that was seen streaming keeps its pieces, or its end would cost a parse of the whole.
  const [streamed] = useState(streaming);
  const inPieces = streaming || (streamed && readsInPieces(text));
  return (
    <div className="markdown">
      {(inPieces ? piecesOf(text) : [text]).map((piece, index) => (
        <Parsed key={index} text={piece} />
      ))}
    </div>
  );
}
