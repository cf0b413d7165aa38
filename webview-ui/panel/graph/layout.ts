/**
 * Puts a plan on a grid: dependencies run from left to right, and what can run at once shares a column. Sub-tasks are
 * placed in the order of their arrival, each in the first free place, so a later one does not move an earlier one.
 */
import type { SubTask } from '../../../src/protocol/state';

/** A sub-task, or the items of a `for_each` as one. */
export interface GraphNode {
  id: string;
  /** Absent for a group. */
  subTask?: SubTask;
  /** A group's items, or the sub-tasks of a sub-coordinator or panel. */
  members: SubTask[];
  /** The node that it is drawn in. */
  within?: GraphNode;
  level: number;
  open: boolean;
  column: number;
  row: number;
  columns: number;
  rows: number;
}

export interface GraphEdge {
  from: GraphNode;
  to: GraphNode;
}

export interface Layout {
  /** In reading order: each node is followed by those inside it. */
  nodes: GraphNode[];
  edges: GraphEdge[];
  columns: number;
  rows: number;
}

export interface LayoutOptions {
  isOpen(id: string, isGroup: boolean): boolean;
  /** The order in which ids were first seen. It is added to, and keeps a group in the place of its stand-in. */
  arrivals: Map<string, number>;
}

/** How many of a route's branches fit in one row of the grid. */
const BRANCHES_IN_A_ROW = 4;

export function layOut(subTasks: SubTask[], options: LayoutOptions): Layout {
  const ids = new Set(subTasks.map(({ id }) => id));
  const byParent = Map.groupBy(subTasks, ({ parent }) =>
    parent !== undefined && ids.has(parent) ? parent : undefined,
  );
  const { arrivals } = options;

  function layOutScope(scope: SubTask[], within: GraphNode | undefined): Layout {
    const inGroup = within !== undefined && !within.subTask;
    const units = [...Map.groupBy(scope, ({ id, group }) => (inGroup ? id : (group ?? id)))];
    for (const [id] of units) if (!arrivals.has(id)) arrivals.set(id, arrivals.size);
    units.sort(([a], [b]) => (arrivals.get(a) ?? 0) - (arrivals.get(b) ?? 0));

    const blocks = units.map(([id, unit]): Block => {
      const items = unit.filter((subTask) => subTask.id !== id);
      const subTask = items.length ? undefined : unit[0];
      const members = subTask ? (byParent.get(id) ?? []) : items;
      const open = members.length > 0 && options.isOpen(id, !subTask);
      const rows = 1 + (subTask?.route ? Math.ceil((subTask.route.cases.length + 1) / BRANCHES_IN_A_ROW) : 0);
      const level = within ? within.level + 1 : 0;
      const node = { id, subTask, members, within, level, open, column: 0, row: 0, columns: 1, rows };
      const inner = open ? layOutScope(members, node) : undefined;
      if (inner) node.columns = inner.columns;
      // Items wait for what their group waits for, and that is drawn once.
      const needs = inGroup ? [] : unit.flatMap(({ dependencies }) => dependencies);
      return { node, inner, names: [id, ...items.map((item) => item.id)], needs };
    });
    return place(blocks, within === undefined);
  }

  return layOutScope(byParent.get(undefined) ?? [], undefined);
}

interface Block {
  node: GraphNode;
  inner?: Layout;
  /** The ids by which others depend on it. */
  names: string[];
  needs: string[];
}

function createGrid() {
  /** For each column, which rows are taken, and the first that is not. */
  const grid: { taken: boolean[]; free: number }[] = [];
  return {
    /** Takes the first free place in the node's columns, from row `least` on, and returns its row. */
    claim({ column, columns, rows }: GraphNode, least: number): number {
      const spanned = Array.from(
        { length: columns },
        (_, offset) => (grid[column + offset] ??= { taken: [], free: 0 }),
      );
      let row = Math.max(least, ...spanned.map(({ free }) => free));
      for (let next = row; next < row + rows; next++) if (spanned.some(({ taken }) => taken[next])) row = next + 1;
      for (const cells of spanned) {
        for (let next = row; next < row + rows; next++) cells.taken[next] = true;
        while (cells.taken[cells.free]) cells.free++;
      }
      return row;
    },
  };
}

function place(blocks: Block[], outermost: boolean): Layout {
  const named = new Map(blocks.flatMap((block) => block.names.map((name) => [name, block] as const)));
  const edges: GraphEdge[] = [];
  const grid = createGrid();
  const visited = new Set<Block>();

  function visit(block: Block): void {
    if (visited.has(block)) return;
    visited.add(block);
    const { node, needs } = block;
    const sources = [...new Set(needs.flatMap((name) => named.get(name) ?? []))].filter((source) => source !== block);
    sources.forEach(visit);
    // A dependency that is yet to stream in will need a column.
    const least = outermost && needs.length ? 1 : 0;
    node.column = Math.max(least, ...sources.map((source) => source.node.column + source.node.columns));
    node.row = grid.claim(node, sources.length ? Math.min(...sources.map((source) => source.node.row)) : 0);
    for (const source of sources) edges.push({ from: source.node, to: node });
  }

  blocks.forEach(visit);
  const nodes = unfold(blocks);
  return {
    nodes,
    edges: edges.concat(blocks.flatMap(({ inner }) => inner?.edges ?? [])),
    columns: Math.max(0, ...nodes.map(({ column, columns }) => column + columns)),
    rows: Math.max(0, ...nodes.map(({ row, rows }) => row + rows)),
  };
}

/** Inserts rows beneath the nodes that are open, so that unfolding one moves only what lies below it. */
function unfold(blocks: Block[]): GraphNode[] {
  const inserted = new Map<number, number>();
  for (const { node, inner } of blocks) {
    const below = node.row + node.rows;
    if (inner) inserted.set(below, Math.max(inner.rows, inserted.get(below) ?? 0));
  }
  const insertions = [...inserted];
  return blocks.flatMap(({ node, inner }) => {
    node.row += insertions.reduce((sum, [row, count]) => sum + (row <= node.row ? count : 0), 0);
    if (!inner) return [node];
    for (const child of inner.nodes) {
      child.column += node.column;
      child.row += node.row + node.rows;
    }
    node.rows += inner.rows;
    return [node, ...inner.nodes];
  });
}

/** The node that an arrow key leads to: along an edge where there is one, and otherwise the nearest in that direction. */
export function neighbour({ nodes, edges }: Layout, from: GraphNode, key: string): GraphNode | undefined {
  const nearest = (candidates: GraphNode[]) => {
    const distance = (node: GraphNode) => Math.abs(node.column - from.column) * 1000 + Math.abs(node.row - from.row);
    return candidates.toSorted((a, b) => distance(a) - distance(b))[0];
  };
  switch (key) {
    case 'ArrowUp':
      return nearest(nodes.filter(({ row }) => row < from.row));
    case 'ArrowDown':
      return nearest(nodes.filter(({ row }) => row > from.row));
    case 'ArrowLeft':
      return (
        nearest(edges.filter(({ to }) => to === from).map((edge) => edge.from)) ??
        nearest(nodes.filter(({ column }) => column < from.column))
      );
    case 'ArrowRight':
      return (
        nearest(edges.filter((edge) => edge.from === from).map(({ to }) => to)) ??
        nearest(nodes.filter(({ column }) => column > from.column))
      );
    case 'Home':
      return nodes[0];
    case 'End':
      return nodes.at(-1);
    default:
      return undefined;
  }
}
