import type { Focus } from '../../../src/protocol/panel-view';
import { leadAttempts } from '../../../src/protocol/select';
import type { RunState } from '../../../src/protocol/state';
import { Button, Notice } from '../../shared/controls';
import { Notices } from '../../shared/digest';
import { Transcript } from '../../shared/transcript/transcript';
import { leadName } from '../describe';
import { act } from '../host';
import { Checks, Evidence } from './evidence';
import { AttemptFacts, Bullets, DetailHead, UnreadMessages } from './parts';

export function LeadDetail({ run, focus }: { run: RunState; focus: Focus }) {
  const attempts = leadAttempts(run);
  const name = leadName(run);
  const ending = run.status === 'running' || run.status === 'paused' ? undefined : run.endings.at(-1);
  const message = (
    <Button kind="quiet" icon="comment" onClick={() => act('message')}>
      Message
    </Button>
  );
  return (
    <>
      <DetailHead status={run.status} title={name} actions={message}>
        <AttemptFacts run={run} attempts={attempts} />
      </DetailHead>
      <Transcript
        run={run}
        attempts={attempts.map(({ id }) => id)}
        label={`Transcript of ${name}`}
        reveal={(focus.attempt ?? focus.call) === undefined ? undefined : focus}
        after={(attempt) => {
          const { files = [], commands = [] } = attempt.evidence ?? {};
          return files.length + commands.length > 0 && <Evidence run={run} attempt={attempt} />;
        }}
        footer={
          <div className="stack detail-foot">
            {ending && !attempts.length && <p className="plain">{ending.answer}</p>}
            <Notices notices={run.notices} />
            {ending?.cause && <Notice severity={ending.status === 'stopped' ? 'info' : 'error'}>{ending.cause}</Notice>}
            <Bullets title="Gaps" items={ending?.gaps} />
            <Checks run={run} />
            <UnreadMessages run={run} />
          </div>
        }
      />
    </>
  );
}
