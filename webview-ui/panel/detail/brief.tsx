import type { ReactNode } from 'react';
import { headline } from '../../../src/protocol/format';
import type { Focus } from '../../../src/protocol/panel-view';
import type { FailureClass } from '../../../src/protocol/plan';
import type { RunState, SubTask } from '../../../src/protocol/state';
import { FileLink, Notice } from '../../shared/controls';
import { Markdown } from '../../shared/markdown';
import { Fields } from '../../shared/transcript/content';
import { Fold } from '../../shared/transcript/fold';
import { branchesOf } from '../describe';
import { Branches } from '../graph/node';
import { Section, SubTaskLinks } from './parts';

export const ON_FAILURE: Record<FailureClass, string> = {
  optional: 'Optional: the run goes on and can be complete',
  degradable: 'Degradable: the run goes on and ends partial',
  required: 'Required: it is retried, then blocks its dependents',
  critical: 'Critical: the whole run stops',
};

interface Props {
  run: RunState;
  subTask: SubTask;
  rivals?: string[];
  show(this: void, focus: Focus): void;
}

function attachment(file: string): ReactNode {
  const [, path = file, line] = /^(.*):(\d+)(?:-\d+)?$/.exec(file) ?? [];
  return (
    <div key={file}>
      <FileLink path={path} line={line ? Number(line) : undefined}>
        {file}
      </FileLink>
    </div>
  );
}

/** The assignment, as it was planned. */
export function Brief({ run, subTask, rivals, show }: Props) {
  const { description, dependencies, files, writes, model, effort, route, routed, input } = subTask;
  const context = run.plans.get(subTask.plan)?.context;
  const link = (id?: string) => id !== undefined && <SubTaskLinks ids={[id]} show={show} />;
  const terms: Record<string, ReactNode> = {
    After: dependencies.length > 0 && <SubTaskLinks ids={dependencies} show={show} />,
    'Part of': link(subTask.group ?? subTask.parent),
    Verifies: link(subTask.verifies),
    Replaces: link(subTask.replaces),
    'For each in': subTask.forEachIn,
    Reads: files.length > 0 && files.map(attachment),
    Owns: writes && (writes.join(', ') || 'No file'),
    Model: [model, effort && `${effort} effort`].filter(Boolean).join(', '),
    'If it fails': ON_FAILURE[subTask.onFailure],
    Route: route && (
      <>
        On {link(route.on)}
        {routed && `: ${routed.reason}`}
        <Branches branches={branchesOf(subTask, route)} />
      </>
    ),
    Input: input !== undefined && <Fields value={input} />,
  };
  return (
    <Section title="Brief">
      <Markdown text={description} />
      <dl className="terms">
        {Object.entries(terms).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {context && (
        <Fold
          id="context"
          className="aside"
          summary={
            <>
              <span className="aside-label">Shared context</span>
              <span className="ellipsis">{headline(context, 160)}</span>
            </>
          }
        >
          <Markdown text={context} />
        </Fold>
      )}
      {rivals && (
        <Notice severity="warning">
          It owns some of the same files as <SubTaskLinks ids={rivals} show={show} />, so they run in turn.
        </Notice>
      )}
    </Section>
  );
}
