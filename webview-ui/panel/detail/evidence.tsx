/** What the engine saw for itself. */
import { useState } from 'react';
import { changedWords, staleFiles, type CheckResult } from '../../../src/protocol/checks';
import type { ChangeSummary, Verdict } from '../../../src/protocol/evidence';
import { plural } from '../../../src/protocol/format';
import { hasSucceeded, isStale } from '../../../src/protocol/select';
import type { Attempt, RunState } from '../../../src/protocol/state';
import { Badge, FileLink, Icon, Link, Notice, type Tone } from '../../shared/controls';
import { Markdown } from '../../shared/markdown';
import { Lines } from '../../shared/transcript/content';
import { Fold } from '../../shared/transcript/fold';
import { ExitCode, OutputButton } from '../../shared/transcript/tool-card';
import { act } from '../host';
import { Section } from './parts';

const FIRST_FILES = 12;
const CHANGE_ICONS: Record<ChangeSummary['kind'], string> = {
  added: 'diff-added',
  modified: 'diff-modified',
  deleted: 'diff-removed',
  renamed: 'diff-renamed',
};
const CHECK_LOOKS: Record<CheckResult['status'], { icon: string; tone: Tone; label: string }> = {
  running: { icon: 'loading', tone: 'info', label: 'running' },
  passed: { icon: 'pass', tone: 'success', label: 'passed' },
  failed: { icon: 'error', tone: 'error', label: 'failed' },
  failedBefore: { icon: 'warning', tone: 'warning', label: 'failed before this run too' },
  notRun: { icon: 'circle-slash', tone: 'muted', label: 'not run' },
};

const Stale = ({ why = 'The proposal has changed since this was taken.' }) => (
  <Badge tone="warning" title={why}>
    stale
  </Badge>
);

export function Evidence({ run, attempt }: { run: RunState; attempt: Attempt }) {
  const [all, setAll] = useState(false);
  if (!attempt.evidence) return undefined;
  const { files, commands, doubts } = attempt.evidence;
  const merged = hasSucceeded(attempt);
  const shown = all ? files : files.slice(0, FIRST_FILES);
  const diff = files.length > 0 && (
    <Link className="small" onClick={() => act('showAttemptChanges', { attempt: attempt.id })}>
      View changes
    </Link>
  );
  return (
    <Section title="Evidence" aside={diff}>
      {doubts.map((doubt) => (
        <Notice key={doubt} severity="warning">
          {doubt}
        </Notice>
      ))}
      {shown.map(({ path, kind, from }) => (
        <div key={path} className="row">
          <Icon name={CHANGE_ICONS[kind]} label={kind} />
          {merged ? <FileLink path={path} /> : <span className="plain">{path}</span>}
          {from && <span className="ellipsis muted small">from {from}</span>}
        </div>
      ))}
      {shown.length < files.length && (
        <Link onClick={() => setAll(true)}>Show {plural(files.length - shown.length, 'more file')}</Link>
      )}
      {!merged && files.length > 0 && <span className="muted small">These edits were left out of the proposal.</span>}
      {commands.map((command, index) => (
        <div key={index} className="row">
          <Icon name="terminal" />
          <span className="ellipsis grow command" title={`${command.command}\n${command.confinement}`}>
            {command.command}
          </span>
          {isStale(run, command) && <Stale />}
          <ExitCode exitCode={command.exitCode} />
          {command.log && <OutputButton log={command.log} />}
        </div>
      ))}
      {attempt.remote && (
        <span className="muted small">
          It ran elsewhere, so Baton saw only what it sent back, and does not know its cost.
        </span>
      )}
      {!attempt.remote && !(files.length && commands.length) && (
        <span className="muted small">
          {[!files.length && 'No file changed.', !commands.length && 'No command ran.'].filter(Boolean).join(' ')}
        </span>
      )}
    </Section>
  );
}

export function Checks({ run }: { run: RunState }) {
  if (!run.checks.size) return undefined;
  return (
    <Section title="Checks">
      {[...run.checks.values()].map((check) => {
        const { icon, tone, label } = CHECK_LOOKS[check.status];
        const finished = check.status !== 'running' && check.status !== 'notRun';
        const stale = staleFiles(run, check);
        const summary = (
          <>
            <Icon name={icon} tone={tone} spin={check.status === 'running'} />
            <span className="ellipsis">{check.name}</span>
            <span className="ellipsis grow muted small">
              {label} on {check.on === 'accepted' ? 'what you accepted' : 'the whole proposal'}
            </span>
            {stale && <Stale why={changedWords(stale)} />}
            {finished && <ExitCode exitCode={check.exitCode} />}
          </>
        );
        return (
          <Fold
            key={check.name}
            id={`check:${check.name}`}
            className="card"
            summary={summary}
            actions={check.log && <OutputButton log={check.log} />}
          >
            <Lines text={`$ ${check.command}\n${check.excerpt}`} tail />
          </Fold>
        );
      })}
    </Section>
  );
}

export function Verdicts({ run, verdicts }: { run: RunState; verdicts: Verdict[] }) {
  if (!verdicts.length) return undefined;
  return (
    <Section title="Verdicts">
      {verdicts.map((verdict) => (
        <div key={verdict.evaluator} className="verdict">
          <div className="row wrap">
            <Icon name={verdict.passed ? 'pass' : 'error'} tone={verdict.passed ? 'success' : 'error'} />
            <span>
              {verdict.evaluator} {verdict.passed ? 'passed' : 'failed'}
            </span>
            {Object.entries(verdict.scores ?? {}).map(([name, score]) => (
              <Badge key={name}>
                {name} {score}
              </Badge>
            ))}
            {isStale(run, verdict) && <Stale />}
          </div>
          <Markdown text={verdict.feedback} />
        </div>
      ))}
    </Section>
  );
}
