/** What the details of the lead and of a sub-task have in common. */
import type { ReactNode } from 'react';
import type { Focus } from '../../../src/protocol/panel-view';
import type { Attempt, RunState } from '../../../src/protocol/state';
import type { Progress } from '../../../src/protocol/progress';
import { tokensOf, totalUsage } from '../../../src/protocol/usage';
import { Link } from '../../shared/controls';
import { Elapsed, Spend, StatusIcon } from '../../shared/status';
import { UserMessage } from '../../shared/transcript/row-view';

interface HeadProps {
  status: Progress;
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function DetailHead({ status, title, actions, children }: HeadProps) {
  return (
    <div className="detail-head">
      <div className="row wrap">
        <div className="row detail-title">
          <StatusIcon status={status} />
          <h2 className="ellipsis" title={title}>
            {title}
          </h2>
        </div>
        <div className="row wrap detail-actions">{actions}</div>
      </div>
      <div className="facts">{children}</div>
    </div>
  );
}

/** The model and the time of the last attempt, and the spend of all. */
export function AttemptFacts({ run, attempts }: { run: RunState; attempts: Attempt[] }) {
  const last = attempts.at(-1);
  if (!last) return undefined;
  const { requested, resolved, effort } = last.model;
  const usage = totalUsage(attempts);
  const translated = Boolean(requested && resolved) && requested !== resolved;
  return (
    <>
      {(resolved || requested) && (
        <span title={translated ? `Requested ${requested}, resolved to ${resolved}` : 'Model'}>
          {translated && `${requested} → `}
          {resolved || requested}
          {effort && `, ${effort} effort`}
        </span>
      )}
      {tokensOf(usage) > 0 && <Spend usage={usage} />}
      {(last.endedAt !== undefined || run.status === 'running') && <Elapsed from={last.startedAt} to={last.endedAt} />}
    </>
  );
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <div className="section" role="group" aria-label={title}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        {aside}
      </div>
      {children}
    </div>
  );
}

export function Bullets({ title, items = [] }: { title: string; items?: string[] }) {
  if (!items.length) return undefined;
  return (
    <Section title={title}>
      <ul className="bullets">
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    </Section>
  );
}

export function SubTaskLinks({ ids, show }: { ids: string[]; show(this: void, focus: Focus): void }) {
  return ids.map((id, index) => (
    <span key={id}>
      {index > 0 && ', '}
      <Link onClick={() => show({ subTask: id })}>{id}</Link>
    </span>
  ));
}

export function UnreadMessages({ run, subTask }: { run: RunState; subTask?: string }) {
  return run.inbox
    .filter((message) => message.from === 'user' && message.subTask === subTask)
    .map(({ id, input }) => <UserMessage key={id} input={input} note="It will read this at its next turn." />);
}

/** The line between one attempt and the next. */
export const Divider = ({ children }: { children: ReactNode }) => (
  <div className="divider row muted small">{children}</div>
);
