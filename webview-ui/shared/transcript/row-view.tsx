import { memo } from 'react';
import { attachmentLabel } from '../../../src/protocol/attachments';
import { textOf } from '../../../src/protocol/conversation';
import { headline } from '../../../src/protocol/format';
import type { UserInput } from '../../../src/protocol/input';
import type { Call } from '../../../src/protocol/state';
import { Badge, Icon, Notice } from '../controls';
import { Markdown } from '../markdown';
import { Blocks } from './content';
import { Fold } from './fold';
import type { Row } from './rows';
import { ToolCard } from './tool-card';

/** What the user wrote, exactly as they wrote it. */
export function UserMessage({ input, note }: { input: UserInput; note?: string }) {
  return (
    <div className="user-message stack">
      <p className="plain">
        <span className="screen-reader-only">You: </span>
        {input.text}
      </p>
      {Boolean(input.attachments?.length) && (
        <div className="row wrap">
          {input.attachments?.map((attachment, index) => (
            <Badge key={index} title={attachmentLabel(attachment)}>
              {attachmentLabel(attachment)}
            </Badge>
          ))}
        </div>
      )}
      {note && <span className="muted small">{note}</span>}
    </div>
  );
}

function aside(label: string, preview = '') {
  return (
    <>
      <span className="aside-label">{label}</span>
      <span className="ellipsis">{headline(preview, 160)}</span>
    </>
  );
}

interface Props {
  row: Row;
  call?: Call;
  live: boolean;
  revealed: boolean;
}

export const RowView = memo(function RowView({ row, call, live, revealed }: Props) {
  switch (row.kind) {
    case 'input':
      if (row.entry.user) return <UserMessage input={row.entry.user} />;
      return (
        <Fold id={row.key} className="aside" summary={aside(row.entry.label ?? 'Sent to the model')}>
          <Blocks content={row.entry.blocks} />
        </Fold>
      );
    case 'summary':
      return (
        <Fold
          id={row.key}
          className="aside"
          summary={aside('History compacted', 'The model goes on from this summary')}
        >
          <Markdown text={textOf(row.entry.blocks)} />
        </Fold>
      );
    case 'text':
      return <Markdown text={row.text} streaming={row.streaming} />;
    case 'thinking':
      return (
        <Fold id={row.key} className="aside" summary={aside(row.streaming ? 'Thinking…' : 'Thought', row.text)}>
          <Markdown text={row.text} streaming={row.streaming} />
        </Fold>
      );
    case 'preparing':
      return (
        <div className="card fold-head row preparing">
          <Icon name="loading" spin />
          <span className="ellipsis">Preparing {row.text}</span>
        </div>
      );
    case 'call':
      return (
        <ToolCard
          id={row.key}
          block={row.block}
          malformed={row.malformed}
          call={call}
          live={live}
          revealed={revealed}
        />
      );
    case 'notice':
      return <Notice severity={row.severity}>{row.text}</Notice>;
    default:
      return row.node;
  }
});
