import type { ToolUseBlock } from '../../../src/protocol/conversation';
import type { CommandEvidence } from '../../../src/protocol/evidence';
import type { Call } from '../../../src/protocol/state';
import { sendShared } from '../channel';
import { Badge, Icon, IconButton } from '../controls';
import { Elapsed } from '../status';
import { Blocks, Fields, Lines, Patch, patchBody } from './content';
import { Fold } from './fold';

const ICONS = new Map(
  Object.entries({
    Read: 'file',
    Glob: 'files',
    Grep: 'search',
    Edit: 'edit',
    Write: 'new-file',
    Move: 'arrow-right',
    Delete: 'trash',
    Replace: 'replace-all',
    Diff: 'diff',
    Bash: 'terminal',
    Git: 'git-commit',
    Code: 'symbol-method',
    WebFetch: 'globe',
    WebSearch: 'globe',
    Ask: 'question',
    Plan: 'type-hierarchy-sub',
    Report: 'checklist',
    Verdict: 'law',
    Remember: 'bookmark',
  }),
);
/** These calls are all that a judge or a scribe says, so they start unfolded. */
const ANSWERS = new Set(['Verdict', 'Remember']);
/** Calls quicker than this show no time. */
const NOTABLE_MS = 500;

export function ExitCode({ exitCode }: Pick<CommandEvidence, 'exitCode'>) {
  return (
    <Badge tone={exitCode === 0 ? 'success' : 'error'}>{exitCode === null ? 'no exit code' : `exit ${exitCode}`}</Badge>
  );
}

export function OutputButton({ log }: { log: string }) {
  const show = () => sendShared({ type: 'showCommandOutput', log });
  return <IconButton icon="output" label="Show the whole output" onClick={show} />;
}

function RunningTime({ call: { startedAt, waited, endedAt }, running }: { call: Call; running: boolean }) {
  const from = startedAt + waited;
  if (!running && (endedAt ?? from) - from < NOTABLE_MS) return null;
  return (
    <span className="muted small">
      <Elapsed from={from} to={endedAt} />
    </span>
  );
}

interface Props {
  id: string;
  block: ToolUseBlock;
  call?: Call;
  /** The input as it arrived, when it was not valid JSON. */
  malformed?: string;
  /** Whether its attempt is at work. If not, a call with no result was interrupted. */
  live: boolean;
  revealed: boolean;
}

export function ToolCard({ id, block, call, malformed, live, revealed }: Props) {
  const result = call?.result;
  const detail = result?.detail;
  const held = live && call?.held;
  const running = live && call !== undefined && !result && !held;
  const patch = detail?.kind === 'edit' ? patchBody(detail.patch, detail.paths.length) : '';
  const path = detail?.kind === 'edit' ? detail.paths.at(-1) : detail?.kind === 'file' ? detail.path : undefined;
  const line = detail?.kind === 'file' ? detail.line : undefined;
  const command = detail?.kind === 'command' ? detail : undefined;
  // The title of a plan's call says what it is waiting for.
  const title = (block.name === 'Plan' && result) || !call?.title ? block.name : call.title;
  const failed = result?.isError || (command && command.exitCode !== 0);

  const summary = (
    <>
      {running && <Icon name="loading" spin label="Running" />}
      {failed && <Icon name="error" tone="error" label="Failed" />}
      {!running && !failed && <Icon name={ICONS.get(block.name) ?? 'tools'} />}
      <span className="ellipsis grow" title={title}>
        {title}
      </span>
      {patch && (
        <span className="figure small">
          +{patch.match(/^\+/gm)?.length ?? 0} −{patch.match(/^-/gm)?.length ?? 0}
        </span>
      )}
      {command && <ExitCode exitCode={command.exitCode} />}
      {held && <Badge tone="warning">needs you</Badge>}
      {!result && !running && !held && <Badge>{live ? 'queued' : call ? 'interrupted' : 'not run'}</Badge>}
      {call && <RunningTime call={call} running={running} />}
    </>
  );
  const actions = (
    <>
      {path && (
        <IconButton
          icon="go-to-file"
          label={`Open ${path}`}
          onClick={() => sendShared({ type: 'openFile', path, line })}
        />
      )}
      {command?.log && <OutputButton log={command.log} />}
    </>
  );
  const input = malformed === undefined ? <Fields value={block.input} /> : <Lines text={malformed} />;
  const outcome = result && <Blocks content={result.content} tail={command !== undefined} />;

  // A diff or an error says more than the input, which is folded beneath it.
  const gist = patch ? <Patch body={patch} /> : result?.isError && !command && outcome;

  return (
    <Fold
      id={id}
      className="card"
      summary={summary}
      actions={actions}
      open={revealed || ANSWERS.has(block.name) || Boolean(patch || failed || call?.output)}
    >
      {gist ? (
        <>
          {gist}
          <Fold id={`${id}:input`} className="card-part aside" summary={patch ? 'Input and result' : 'Input'}>
            {input}
            {patch && outcome}
          </Fold>
        </>
      ) : (
        <>
          {input}
          {call?.output && (
            <div className="card-part">
              <Lines text={call.output} tail />
            </div>
          )}
          {outcome && <div className="card-part">{outcome}</div>}
        </>
      )}
      {command && (
        <div className="card-part card-note row muted small">
          <Icon name="shield" label="Confinement" />
          {command.confinement}
        </div>
      )}
    </Fold>
  );
}
