import { useLayoutEffect, useRef, useState, type KeyboardEvent, type MouseEvent } from 'react';
import { clip } from '../../../src/protocol/format';
import type { Focus } from '../../../src/protocol/panel-view';
import { indexById, leadAttempts, plannedSubTasks } from '../../../src/protocol/select';
import type { RunState } from '../../../src/protocol/state';
import { classes, IconButton, Placeholder } from '../../shared/controls';
import { StatusIcon, statusLabel } from '../../shared/status';
import { leadName } from '../describe';
import type { Overlaps } from '../overlaps';
import { useWidth } from '../size';
import { boxOf, frameOf, nodeWidthFor, pathOf, sizeOf } from './geometry';
import './graph.css';
import { layOut, neighbour, type GraphEdge, type GraphNode, type Layout } from './layout';
import { faceOf, NodeView } from './node';

const MIN_ZOOM = 0.4;
/** A graph with more nodes than this draws only those in or near the view. */
const ALL_DRAWN = 100;
const NEAR_PX = 400;

interface Props {
  run: RunState;
  selected?: string;
  overlaps: Overlaps;
  show(this: void, focus: Focus): void;
  onAdd(this: void, plan: string): void;
}

export function Graph({ run, selected, overlaps, show, onAdd }: Props) {
  const [width, measure] = useWidth();
  const [fitted, setFitted] = useState(false);
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [arrivals] = useState(() => new Map<string, number>());
  const [scrolled, setScrolled] = useState(0);
  const tree = useRef<HTMLDivElement>(null);
  const focusNext = useRef(false);

  const subTasks = plannedSubTasks(run);
  const index = indexById(subTasks);
  const layout = layOut(subTasks, { arrivals, isOpen: (id, isGroup) => toggled.get(id) ?? !isGroup });
  const current = visibleNode(run, layout, selected);
  const streaming = [...run.plans.values()].some(({ state }) => state === 'streaming');
  const nodeWidth = nodeWidthFor(width, layout.columns === 1 && !streaming);
  const size = sizeOf(layout, nodeWidth);
  const zoom = fitted ? Math.min(1, Math.max(MIN_ZOOM, (width - 14) / size.width)) : 1;
  const sources = Map.groupBy(layout.edges, ({ to }) => to);
  const openPlan = [...run.plans.values()].findLast((plan) => acceptsSubTasks(run, plan.id));

  const tabStop = current ?? layout.nodes[0];
  // In a frame, each look at the window's height lays out the page around it.
  const reach = window.innerHeight + 2 * NEAR_PX;
  const offsetOf = (node: GraphNode) => boxOf(node, nodeWidth).top * zoom - scrolled;
  /** Whether any of the stretch between two nodes is in or near the view. */
  function isNear(one: GraphNode, other = one): boolean {
    if (layout.nodes.length <= ALL_DRAWN) return true;
    const [from, to] = [offsetOf(one), offsetOf(other)];
    return Math.max(from, to) > -NEAR_PX && Math.min(from, to) < reach;
  }
  const isDrawn = (node: GraphNode) => node === tabStop || isNear(node);

  const measured = width > 0;
  const currentId = current?.id;
  useLayoutEffect(() => {
    const element = tree.current?.querySelector<HTMLElement>('[aria-selected="true"]');
    element?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    if (focusNext.current) element?.focus();
    focusNext.current = false;
  }, [currentId, measured]);

  function nodeAt(target: EventTarget): GraphNode | undefined {
    const id = target instanceof Element && target.closest<HTMLElement>('[data-node]')?.dataset.node;
    return layout.nodes.find((node) => node.id === id);
  }
  const toggle = (node: GraphNode) => node.members.length && setToggled(new Map(toggled).set(node.id, !node.open));

  function onClick({ target, detail: clicks }: MouseEvent): void {
    const node = nodeAt(target);
    if (!node) return;
    if (clicks === 2 || (target instanceof Element && target.closest('[data-toggle]'))) toggle(node);
    else show({ subTask: node.id });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const node = nodeAt(event.target);
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const activated = event.key === 'Enter' || event.key === ' ';
    const next = activated ? node : neighbour(layout, node, event.key);
    if (!next) return;
    event.preventDefault();
    if (activated) toggle(node);
    show({ subTask: next.id });
    focusNext.current = next !== current;
  }

  return (
    <div className="pane" ref={measure}>
      <div className="graph-bar row">
        <Lead run={run} selected={selected === undefined} onClick={() => show({})} />
        {openPlan && <IconButton icon="add" label="Add a sub-task" onClick={() => onAdd(openPlan.id)} />}
        {size.width > width && (
          <IconButton
            icon="screen-normal"
            label="Fit to width"
            aria-pressed={fitted}
            onClick={() => setFitted(!fitted)}
          />
        )}
      </div>
      {!subTasks.length && <NoPlan run={run} />}
      {subTasks.length > 0 && measured && (
        <div
          className="scroll"
          onScroll={({ currentTarget: { scrollTop } }) => setScrolled(scrollTop - (scrollTop % NEAR_PX))}
        >
          <div className="graph" style={{ ...size, zoom }}>
            {layout.nodes.map(
              (node) => node.open && <div key={node.id} className="frame" style={frameOf(node, nodeWidth)} />,
            )}
            <Edges
              edges={layout.edges.filter(({ from, to }) => isNear(from, to))}
              current={current}
              nodeWidth={nodeWidth}
            />
            <div ref={tree} role="tree" aria-label="Plan graph" onClick={onClick} onKeyDown={onKeyDown}>
              {layout.nodes.filter(isDrawn).map((node) => (
                <NodeView
                  key={node.id}
                  id={node.id}
                  face={faceOf(run, node, index, overlaps)}
                  box={boxOf(node, nodeWidth)}
                  faceWidth={nodeWidth}
                  level={node.level}
                  count={node.members.length}
                  open={node.open}
                  needs={sources.get(node)?.map(({ from }) => from.id) ?? []}
                  selected={node === current}
                  tabbable={node === tabStop}
                />
              ))}
            </div>
          </div>
        </div>
      )}
    </div>
  );
}

/** The node of a sub-task or, while that is folded away, of whatever holds it. */
function visibleNode(run: RunState, layout: Layout, id: string | undefined): GraphNode | undefined {
  if (id === undefined) return undefined;
  const node = layout.nodes.find((candidate) => candidate.id === id);
  const subTask = run.subTasks.get(id);
  if (node || !subTask) return node;
  return layout.nodes.find((candidate) => candidate.id === subTask.group) ?? visibleNode(run, layout, subTask.parent);
}

/** Whether the lead's plan is complete, and still has work ahead of it. */
function acceptsSubTasks(run: RunState, id: string): boolean {
  const { state, attempt = '' } = run.plans.get(id) ?? {};
  if (run.attempts.get(attempt)?.subTask !== undefined || (run.status !== 'running' && run.status !== 'paused'))
    return false;
  const unfinished = [...run.subTasks.values()].some(({ plan, endedAt }) => plan === id && endedAt === undefined);
  return state === 'held' || (state === 'accepted' && unfinished);
}

/** One path for each look, however many edges there are. Those of the selected node are drawn last. */
function Edges({ edges, current, nodeWidth }: { edges: GraphEdge[]; current?: GraphNode; nodeWidth: number }) {
  const looks = Map.groupBy(edges, ({ from, to }) =>
    classes('edge', to.subTask?.route?.on === from.id && 'routed', (from === current || to === current) && 'selected'),
  );
  const last = (look: string) => Number(look.endsWith('selected'));
  return (
    <svg aria-hidden>
      {[...looks]
        .toSorted(([a], [b]) => last(a) - last(b))
        .map(([look, alike]) => (
          <path key={look} className={look} d={alike.map((edge) => pathOf(edge, nodeWidth)).join('')} />
        ))}
    </svg>
  );
}

function Lead({ run, selected, onClick }: { run: RunState; selected: boolean; onClick(this: void): void }) {
  const attempt = leadAttempts(run).at(-1);
  return (
    <button type="button" className="lead row grow" aria-pressed={selected} onClick={onClick}>
      <StatusIcon status={run.status} />
      <strong>{leadName(run)}</strong>
      <span className="ellipsis muted small">
        {(run.status === 'running' && attempt?.action) || statusLabel(run.status)}
      </span>
    </button>
  );
}

function NoPlan({ run }: { run: RunState }) {
  if (run.settings.agent)
    return (
      <Placeholder icon="comment-discussion" title="A direct chat">
        <p>You are talking to one specialist, so there is no plan.</p>
      </Placeholder>
    );
  const working = run.status === 'running' || run.status === 'paused';
  const refusal = [...run.plans.values()].at(-1)?.cause;
  if (refusal)
    return (
      <Placeholder icon="warning" title="The last plan was refused">
        <p className="plain">{clip(refusal, 400)}</p>
      </Placeholder>
    );
  return (
    <Placeholder icon="type-hierarchy-sub" title={working ? 'No plan yet' : 'No plan'}>
      <p>
        {working ? 'Sub-tasks appear here as the coordinator writes them.' : 'This run ended without any sub-task.'}
      </p>
    </Placeholder>
  );
}
