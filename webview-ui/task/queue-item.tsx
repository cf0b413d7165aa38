import { useState } from 'react';
import { plural } from '../../src/protocol/format';
import type { Answer, Ask } from '../../src/protocol/requests';
import type { QueueItem } from '../../src/protocol/task-view';
import { Button, Icon, Link } from '../shared/controls';
import { runCommand, send } from './channel';
import { Actions, Details, Field } from './request-parts';

type AskOf<Kind> = Extract<Ask, { kind: Kind }>;
type Reply = (answer: Answer) => void;

export function titleOf(item: QueueItem): string {
  if (item.kind === 'plan') return 'Approve the plan?';
  const { ask, askers } = item.request;
  if (ask.kind === 'consent') return ask.title;
  const names = new Set(askers.map(({ agent = 'Baton', subTask }) => (subTask ? `${agent} (${subTask})` : agent)));
  const who = names.size > 2 ? `${names.size} agents` : [...names].join(' and ');
  return ask.kind === 'question' ? `Question from ${who}` : `Allow ${ask.tool} for ${who}?`;
}

/** Control and direction characters could make a command read as another, so they are spelled out. */
const spelledOut = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

/** `onDone` is called before the pressed button goes away, so that the keyboard's place can be kept. */
export function ItemBody({ item, onDone }: { item: QueueItem; onDone(): void }) {
  if (item.kind === 'plan') return <HeldPlan item={item} onDone={onDone} />;
  const { ask, id } = item.request;
  const reply: Reply = (answer) => {
    onDone();
    send({ type: 'answer', run: item.run, request: id, answer });
  };
  return ask.kind === 'question' ? <Question ask={ask} reply={reply} /> : <Permission ask={ask} reply={reply} />;
}

function Permission({ ask, reply }: { ask: AskOf<'approval' | 'consent'>; reply: Reply }) {
  const [form, setForm] = useState<'always' | 'deny'>();
  const cancel = () => setForm(undefined);
  const rules = ask.kind === 'approval' ? ask.rules : [];
  const covers = rules.length ? `Allows ${rules.join(', ')}` : undefined;
  return (
    <>
      <Details>
        <pre className="subject">{spelledOut(ask.kind === 'approval' ? ask.subject : ask.detail)}</pre>
        {ask.kind === 'approval' && ask.detail && <p className="plain small">{spelledOut(ask.detail)}</p>}
        {ask.kind === 'approval' && ask.confinement && (
          <p className="plain muted small confinement">{ask.confinement}</p>
        )}
      </Details>
      {form === 'always' && (
        <Field
          label="Rules to always allow in this workspace, one a line"
          submit="Always allow"
          initial={rules.join('\n')}
          required
          onSubmit={(text) => reply({ kind: 'allow', scope: 'always', rules: text.split(/\s*\n\s*/) })}
          onCancel={cancel}
        >
          <Link className="small" onClick={() => runCommand('baton.openRules')}>
            Stored rules
          </Link>
        </Field>
      )}
      {form === 'deny' && (
        <Field
          label="Reason, or what to do instead (optional)"
          submit="Deny"
          onSubmit={(reason) => reply({ kind: 'deny', reason: reason || undefined })}
          onCancel={cancel}
        />
      )}
      {!form && (
        <Actions>
          {ask.kind === 'consent' ? (
            <>
              <Button kind="primary" onClick={() => reply({ kind: 'allow', scope: 'run' })}>
                This run
              </Button>
              <Button title="Until this entry changes" onClick={() => reply({ kind: 'allow', scope: 'always' })}>
                Always
              </Button>
            </>
          ) : (
            <Button kind="primary" onClick={() => reply({ kind: 'allow', scope: 'once' })}>
              Once
            </Button>
          )}
          {covers && (
            <>
              <Button title={covers} onClick={() => reply({ kind: 'allow', scope: 'run', rules })}>
                This run
              </Button>
              <Button title={covers} onClick={() => setForm('always')}>
                Always…
              </Button>
            </>
          )}
          <Button onClick={() => setForm('deny')}>Deny…</Button>
        </Actions>
      )}
    </>
  );
}

function Question({ ask, reply }: { ask: AskOf<'question'>; reply: Reply }) {
  return (
    <>
      <Details>
        <p className="plain">{ask.question}</p>
        {ask.options && (
          <Actions>
            {ask.options.map((text, n) => (
              <Button key={n} className="option" onClick={() => reply({ kind: 'reply', text })}>
                {text}
              </Button>
            ))}
          </Actions>
        )}
      </Details>
      <Field label="Your answer" submit="Answer" required onSubmit={(text) => reply({ kind: 'reply', text })}>
        <Button onClick={() => reply({ kind: 'deny' })}>Decline</Button>
      </Field>
    </>
  );
}

function HeldPlan({ item, onDone }: { item: Extract<QueueItem, { kind: 'plan' }>; onDone(): void }) {
  const { run, plan, subTasks, overlaps } = item;
  function approve() {
    onDone();
    runCommand('baton.approvePlan', { run, plan });
  }
  function reject(reason: string) {
    onDone();
    send({ type: 'rejectPlan', run, plan, reason });
  }
  const [rejecting, setRejecting] = useState(false);
  return (
    <>
      <Details>
        <p className="plain small">It has {plural(subTasks, 'sub-task')}. None starts until you approve.</p>
        {overlaps.map(([first, second]) => (
          <p key={`${first} ${second}`} className="plain row small">
            <Icon name="warning" tone="warning" />
            {first} and {second} own the same files, so they run in turn.
          </p>
        ))}
      </Details>
      {rejecting ? (
        <Field
          label="What should be different?"
          submit="Reject"
          onSubmit={reject}
          onCancel={() => setRejecting(false)}
        />
      ) : (
        <Actions>
          <Button kind="primary" onClick={approve}>
            Approve
          </Button>
          <Button onClick={() => runCommand('baton.showRun', { run })}>Edit</Button>
          <Button onClick={() => setRejecting(true)}>Reject…</Button>
        </Actions>
      )}
    </>
  );
}
