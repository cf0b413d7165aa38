import type { ReactNode } from 'react';
import { textOf } from '../../src/protocol/conversation';
import { progressOf } from '../../src/protocol/progress';
import { leadAttempts } from '../../src/protocol/select';
import type { Attempt, Ending, RunState, SubTask } from '../../src/protocol/state';
import { Button, Icon, IconButton, Notice } from '../shared/controls';
import { Markdown } from '../shared/markdown';
import { StatusIcon, statusLabel } from '../shared/status';
import { UserMessage } from '../shared/transcript/row-view';
import { Transcript } from '../shared/transcript/transcript';
import { runCommand, send } from './channel';
import { PlanSummary } from './plan-summary';

const stacked = (nodes: ReactNode[]): ReactNode => nodes.length > 0 && <div className="stack">{nodes}</div>;

/** Messages that no agent has read yet. */
const unread = (run: RunState, subTask?: string): ReactNode[] =>
  run.inbox
    .filter((message) => message.from === 'user' && message.subTask === subTask)
    .map(({ id, input }) => <UserMessage key={id} input={input} note="Queued for its next turn" />);

/** What the user and the lead said, with each plan where it was made and each ending where it came. */
export function Conversation({ run }: { run: RunState }) {
  const leads = leadAttempts(run);
  const plans = [...run.plans.values()];
  const leadAt = (at: number) => leads.findLast(({ startedAt, endedAt = Infinity }) => startedAt < at || endedAt <= at);

  /** What happened outside the lead's transcript during its turn or, without a lead, before the first turn. */
  function besides(lead?: Attempt): ReactNode[] {
    const calls = run.transcripts
      .get(lead?.id ?? '')
      ?.entries.flatMap((entry) => (entry.kind === 'reply' ? entry.blocks : []));
    const hasCard = (call?: string) => calls?.some((block) => block.type === 'tool_use' && block.id === call);
    const moments = [
      ...run.notices.map(({ at, severity, text }, n) => ({
        at,
        node: (
          <Notice key={`notice ${n}`} severity={severity}>
            {text}
          </Notice>
        ),
      })),
      ...run.endings.map((ending, n) => ({
        at: ending.at,
        node: needsTelling(run, ending, lead) && (
          <EndingView key={`ending ${n}`} run={run} ending={ending} lead={lead} />
        ),
      })),
    ];
    return [
      ...plans
        .filter((plan) => plan.attempt === lead?.id && plan.state !== 'void' && !hasCard(plan.call))
        .map((plan) => <PlanSummary key={plan.id} run={run} plan={plan} />),
      ...moments
        .filter(({ at, node }) => node && leadAt(at) === lead)
        .toSorted((a, b) => a.at - b.at)
        .map(({ node }) => node),
    ];
  }

  // A saved plan starts with no message.
  const opening = plans.some(({ attempt }) => !attempt) ? [<UserMessage key="task" input={{ text: run.task }} />] : [];

  function handoff(lead: Attempt): ReactNode {
    const previous = leads[leads.indexOf(lead) - 1];
    if (!previous || previous.agent === lead.agent) return undefined;
    return (
      <div className="handoff row small">
        <Icon name="arrow-swap" />
        <span>
          {previous.agent} handed the chat to <strong>{lead.agent}</strong>
        </span>
      </div>
    );
  }

  return (
    <Transcript
      run={run}
      attempts={leads.map(({ id }) => id)}
      label="Conversation"
      header={stacked([...opening, ...besides()])}
      omit={(row) => row.kind === 'input' && row.entry.label === 'Workspace'}
      before={handoff}
      after={(lead) => stacked(besides(lead))}
      footer={stacked([...waiting(run, leads.at(-1)), ...unread(run)])}
      renderCall={(block, attempt) => {
        const plan = plans.find(({ call, attempt: planner }) => call === block.id && planner === attempt);
        return plan && <PlanSummary run={run} plan={plan} />;
      }}
    />
  );
}

/** Fills the silence between a request and the first word of its reply. */
function waiting(run: RunState, attempt?: Attempt): ReactNode[] {
  const transcript = run.transcripts.get(attempt?.id ?? '');
  if (run.status !== 'running' || attempt?.status !== 'running' || !transcript) return [];
  if (transcript.draft.length || [...transcript.calls.values()].some(({ result }) => !result)) return [];
  return [
    <div key="waiting" className="row muted small">
      <Icon name="loading" spin />
      {attempt.action}
    </div>,
  ];
}

/** The answer, unless the transcript already ends with it. */
function unsaid(run: RunState, { answer }: Ending, lead?: Attempt): string {
  const reply = run.transcripts.get(lead?.id ?? '')?.entries.findLast((entry) => entry.kind === 'reply');
  return reply && textOf(reply.blocks).includes(answer.trim()) ? '' : answer;
}

const needsTelling = (run: RunState, ending: Ending, lead?: Attempt): boolean =>
  ending.status !== 'complete' || ending.gaps.length > 0 || unsaid(run, ending, lead) !== '';

const SEVERITIES = {
  complete: 'info',
  stopped: 'info',
  partial: 'warning',
  blocked: 'error',
  failed: 'error',
} as const;

/** The engine's own account of how a turn ended, whatever the answer claims. */
function EndingView({ run, ending, lead }: { run: RunState; ending: Ending; lead?: Attempt }) {
  const { status, cause, gaps } = ending;
  const answer = unsaid(run, ending, lead);
  const cutShort = status === 'stopped' || (status === 'failed' && !lead?.report);
  return (
    <>
      {answer && answer !== cause && <Markdown text={answer} />}
      {(status !== 'complete' || gaps.length > 0) && (
        <Notice severity={SEVERITIES[status]}>
          <strong>{status === 'complete' ? 'Complete, with gaps' : statusLabel(status)}.</strong> {cause}
          {gaps.length > 0 && (
            <ul className="gaps" aria-label="Gaps and blockers">
              {gaps.map((gap, n) => (
                <li key={n}>{gap}</li>
              ))}
            </ul>
          )}
          {cutShort && ending === run.endings.at(-1) && run.status === status && (
            <div className="ending-actions">
              <Button onClick={() => runCommand('baton.resume', { run: run.id })}>
                {status === 'stopped' ? 'Resume' : 'Try again'}
              </Button>
            </div>
          )}
        </Notice>
      )}
    </>
  );
}

/** While the composer addresses a sub-task, the view shows that sub-task's side of things. */
export function SubTaskConversation({ run, subTask }: { run: RunState; subTask: SubTask }) {
  const latest = run.attempts.get(subTask.attempts.at(-1) ?? '');
  return (
    <>
      <div className="sub-task-bar row small">
        <IconButton icon="arrow-left" label="Back to the conversation" onClick={() => send({ type: 'addressLead' })} />
        <StatusIcon status={progressOf(run, [subTask])} />
        <strong className="ellipsis">{subTask.id}</strong>
        <span className="ellipsis muted">{subTask.specialist}</span>
      </div>
      <Transcript
        run={run}
        attempts={subTask.attempts}
        label={`Transcript of ${subTask.id}`}
        header={!latest && <p className="plain muted">{subTask.description}</p>}
        footer={stacked([...waiting(run, latest), ...unread(run, subTask.id)])}
      />
    </>
  );
}
