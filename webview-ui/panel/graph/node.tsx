import { memo } from 'react';
import { headline } from '../../../src/protocol/format';
import { latestAttempt } from '../../../src/protocol/select';
import { groupProgress, progressOf, type Progress } from '../../../src/protocol/progress';
import type { RunState, SubTask } from '../../../src/protocol/state';
import { classes, Icon } from '../../shared/controls';
import { Elapsed, StatusIcon, statusLabel } from '../../shared/status';
import { activityLine, branchesOf, concernsOf, type Branch } from '../describe';
import type { Overlaps } from '../overlaps';
import type { Box } from './geometry';
import type { GraphNode } from './layout';

interface Face {
  title: string;
  status: Progress;
  agent: string;
  activity: string;
  brief?: string;
  /** Reasons for a warning sign. */
  flags: string[];
  time?: { from: number; to?: number };
  branches?: Branch[];
}

export function faceOf(run: RunState, node: GraphNode, index: Map<string, SubTask[]>, overlaps: Overlaps): Face {
  const { id, subTask, members, within } = node;
  const title = within && id.startsWith(`${within.id}/`) ? id.slice(within.id.length + 1) : id;
  function flagsOf(one: SubTask): string[] {
    const rivals = overlaps.get(one.id);
    return rivals ? [`Owns the same files as ${rivals.join(', ')}.`] : concernsOf(run, one);
  }
  if (!subTask) {
    const flagged = members.filter((member) => flagsOf(member).length).length;
    const flags = flagged ? [`${flagged} of its items need a look.`] : [];
    const agent = members[0]?.specialist ?? '';
    return { title, agent, flags, status: progressOf(run, members), activity: groupProgress(members) };
  }
  const status = progressOf(run, [subTask]);
  const attempt = status === 'waiting' || status === 'paused' ? undefined : latestAttempt(run, subTask);
  const chosen = within?.subTask?.report?.chosen;
  const notes = [
    subTask.attempts.length > 1 && `try ${subTask.attempts.length}`,
    subTask.background && 'background',
    subTask.candidate && [id, title, subTask.specialist].includes(chosen ?? '') && 'chosen',
  ];
  return {
    title: subTask.item === undefined ? title : headline(subTask.item),
    status,
    agent: [subTask.specialist, ...notes].filter(Boolean).join(' · '),
    activity: activityLine(run, subTask, index),
    brief: headline(subTask.description, 200),
    flags: flagsOf(subTask),
    time: attempt && { from: attempt.startedAt, to: attempt.endedAt },
    branches: subTask.route && branchesOf(subTask, subTask.route),
  };
}

interface Props {
  id: string;
  face: Face;
  box: Box;
  /** The head of a wide frame keeps to its first column, where it is in view. */
  faceWidth: number;
  level: number;
  /** How many sub-tasks it holds. */
  count: number;
  open: boolean;
  needs: string[];
  selected: boolean;
  tabbable: boolean;
}

function Node({ id, face, box, faceWidth, level, count, open, needs, selected, tabbable }: Props) {
  const { title, status, agent, activity, brief, flags, time, branches } = face;
  const taken = branches?.find((branch) => branch.taken);
  const spoken = [
    title,
    statusLabel(status),
    agent,
    activity,
    needs.length > 0 && `after ${needs.join(', ')}`,
    taken && `route: ${taken.text}`,
    ...flags,
  ];
  return (
    <div
      role="treeitem"
      data-node={id}
      className={classes('node', `is-${status}`, count > 0 && !open && 'folded')}
      style={box}
      title={[`${id} (${agent})`, brief, activity, ...flags].filter(Boolean).join('\n')}
      tabIndex={tabbable ? 0 : -1}

      aria-level={level + 1}
      aria-selected={selected}
      aria-expanded={count ? open : undefined}
    >
      <span className="screen-reader-only">{spoken.filter(Boolean).join(', ')}</span>
      <div aria-hidden style={{ maxWidth: faceWidth }}>
        <div className="row">
          {' '}
          <StatusIcon status={status} />
          <strong className="ellipsis grow">{title}</strong>
          {flags.length > 0 && <Icon name="report" tone="warning" />}
          {count > 0 && (
            <span className="node-toggle" data-toggle>
              {count}
              <Icon name={open ? 'chevron-down' : 'chevron-right'} />
            </span>
          )}
        </div>
        <div className="row node-line">
          <span className="ellipsis grow">{agent}</span>
          {time && <Elapsed {...time} />}
        </div>
        <div className="ellipsis node-line">{activity}</div>
        {branches && <Branches branches={branches} />}
      </div>
    </div>
  );
}

/** The state changes in place, so nodes are compared by what they show. */
export const NodeView = memo(Node, (before, after) => JSON.stringify(before) === JSON.stringify(after));

export function Branches({ branches }: { branches: Branch[] }) {
  return (
    <div className="branches">
      {branches.map(({ text, taken }, index) => (
        <div key={index} className={classes('row', taken && 'taken', taken === false && 'passed-over')} title={text}>
          <Icon name={taken ? 'check' : 'git-branch'} label={taken ? 'Taken' : undefined} />
          <span className="ellipsis">{text}</span>
        </div>
      ))}
    </div>
  );
}
