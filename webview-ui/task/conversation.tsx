import type { ReactNode } from 'react';
import { progressOf } from '../../src/protocol/progress';
import { leadAttempts } from '../../src/protocol/select';
import type { Attempt, RunState, SubTask } from '../../src/protocol/state';
import { Icon, IconButton } from '../shared/controls';
import { Notices } from '../shared/digest';
import { StatusIcon } from '../shared/status';
import { UserMessage } from '../shared/transcript/row-view';
import { Transcript } from '../shared/transcript/transcript';
import { send } from './channel';
import { EndingView, needsTelling } from './ending';
import { PlanSummary } from './plan-summary';

const stacked = (nodes: ReactNode[] = []): ReactNode => nodes.length > 0 && <div className="stack">{nodes}</div>;

/** Messages that no agent has read yet. */
const unread = (run: RunState, subTask?: string): ReactNode[] =>
  run.inbox
    .filter((message) => message.from === 'user' && message.subTask === subTask)
    .map(({ id, input }) => <UserMessage key={id} input={input} note="Queued for its next turn" />);

/** What the user and the lead said, with each plan where it was made and each ending where it came. */
export function Conversation({ run }: { run: RunState }) {
  const leads = leadAttempts(run);
  const plans = [...run.plans.values()];
  const asides = asidesOf(run, leads);
  const previous = new Map(leads.map((lead, n) => [lead, leads[n - 1]]));
  return (
    <Transcript
      run={run}
      attempts={leads.map(({ id }) => id)}
      label="Conversation"
      header={stacked(asides.get(undefined))}
      omit={(row) => row.kind === 'input' && row.entry.label === 'Workspace'}
      before={(lead) => handoff(previous.get(lead), lead)}
      after={(lead) => stacked(asides.get(lead.id))}
      footer={stacked([...waiting(run, leads.at(-1)), ...unread(run)])}
      renderCall={(block, attempt) => {
        const plan = plans.find(({ call, attempt: planner }) => call === block.id && planner === attempt);
        return plan && <PlanSummary run={run} plan={plan} />;
      }}
    />
  );
}

/** What happened outside the lead's transcript, by the turn that it came in. Undefined is before the first. */
function asidesOf(run: RunState, leads: Attempt[]): Map<string | undefined, ReactNode[]> {
  const asides = new Map<string | undefined, ReactNode[]>();
  const add = (turn: string | undefined, node: ReactNode) => asides.set(turn, [...(asides.get(turn) ?? []), node]);

  for (const plan of run.plans.values()) {
    // A saved plan starts with no message.
    if (!plan.attempt && !asides.size) add(undefined, <UserMessage key="task" input={{ text: run.task }} />);
    // Until its reply has ended, a plan's call has no row to stand in.
    const hasCard = run.transcripts
      .get(plan.attempt ?? '')
      ?.entries.some(
        (entry) =>
          entry.kind === 'reply' && entry.blocks.some((block) => block.type === 'tool_use' && block.id === plan.call),
      );
    if (plan.state !== 'void' && !hasCard) add(plan.attempt, <PlanSummary key={plan.id} run={run} plan={plan} />);
  }

  let begun = 0;
  const noticesByTurn = new Map<Attempt | undefined, RunState['notices']>();
  for (const [key, moment] of [...run.notices, ...run.endings].toSorted((a, b) => a.at - b.at).entries()) {
    while (hasBegun(leads[begun], moment.at)) begun++;
    const lead = leads[begun - 1];
    if ('severity' in moment) {
      // A turn's notices stand together, where the first of them came.
      const notices = noticesByTurn.get(lead) ?? [];
      if (!notices.length) add(lead?.id, <Notices key={key} notices={notices} />);
      notices.push(moment);
      noticesByTurn.set(lead, notices);
    } else if (needsTelling(run, moment, lead))
      add(lead?.id, <EndingView key={key} run={run} ending={moment} lead={lead} />);
  }
  return asides;
}

/** A turn can start in the millisecond in which the last one ended, and that ending is not its own. */
const hasBegun = (lead: Attempt | undefined, at: number): boolean =>
  lead !== undefined && (lead.startedAt < at || (lead.endedAt ?? Infinity) <= at);

const handoff = (from: Attempt | undefined, to: Attempt): ReactNode =>
  from !== undefined &&
  from.agent !== to.agent && (
    <div className="handoff row small">
      <Icon name="arrow-swap" />
      <span>
        {from.agent} handed the chat to <strong>{to.agent}</strong>
      </span>
    </div>
  );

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
