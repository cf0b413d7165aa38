/** From the grid to pixels. */
import type { GraphEdge, GraphNode, Layout } from './layout';

const MARGIN = 12;
const NODE_HEIGHT = 60;
const ROW_GAP = 16;
const COLUMN_GAP = 30;
const ROW = NODE_HEIGHT + ROW_GAP;
/** How far a node stands in from the frame around it. */
const INSET = 6;
const SCROLL_BAR = 12;

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Three columns fit the pane, so nodes keep their places as a plan grows. A lone column can widen without moving. */
export function nodeWidthFor(paneWidth: number, alone: boolean): number {
  const room = paneWidth - SCROLL_BAR - 2 * MARGIN;
  return Math.round(Math.max(128, alone ? Math.min(360, room) : Math.min(220, (room - 2 * COLUMN_GAP) / 3)));
}

export const sizeOf = ({ columns, rows }: Layout, nodeWidth: number) => ({
  width: 2 * MARGIN + columns * (nodeWidth + COLUMN_GAP) - COLUMN_GAP,
  height: 2 * MARGIN + rows * ROW,
});

/** The node itself. For one that is open, that is the head of its frame. */
export function boxOf(node: GraphNode, nodeWidth: number): Box {
  const branches = node.subTask?.route ? node.subTask.route.cases.length + 1 : 0;
  return {
    left: MARGIN + node.column * (nodeWidth + COLUMN_GAP) + node.level * INSET,
    top: MARGIN + node.row * ROW,
    width: node.columns * (nodeWidth + COLUMN_GAP) - COLUMN_GAP - 2 * node.level * INSET,
    height: NODE_HEIGHT + (branches && 4 + branches * 18),
  };
}

export const frameOf = (node: GraphNode, nodeWidth: number): Box => ({
  ...boxOf(node, nodeWidth),
  height: node.rows * ROW - ROW_GAP + Math.max(2, 9 - 3 * node.level),
});

export function pathOf({ from, to }: GraphEdge, nodeWidth: number): string {
  const source = boxOf(from, nodeWidth);
  const target = boxOf(to, nodeWidth);
  const [x1, y1] = [source.left + source.width, source.top + NODE_HEIGHT / 2];
  const [x2, y2] = [target.left - 6, target.top + NODE_HEIGHT / 2];
  const arrow = `M${x2} ${y2}h5m-4 -3.5l4 3.5l-4 3.5`;
  if (to.column <= from.column + from.columns) return `M${x1} ${y1}${step(x1, y1, x2, y2)}${arrow}`;
  // It passes the columns between in a gap between rows, where no node hides it.
  const lane = source.top + (y2 > y1 ? NODE_HEIGHT + ROW_GAP / 2 : -ROW_GAP / 2);
  const [out, back] = [x1 + COLUMN_GAP - 6, x2 - COLUMN_GAP + 6];
  return `M${x1} ${y1}${step(x1, y1, out, lane)}H${back}${step(back, lane, x2, y2)}${arrow}`;
}

/** Across, up or down, and across again, with round corners. */
function step(x1: number, y1: number, x2: number, y2: number): string {
  if (y1 === y2) return `H${x2}`;
  const middle = (x1 + x2) / 2;
  const radius = 8;
  const turn = Math.sign(y2 - y1) * radius;
  return `H${middle - radius}q${radius} 0 ${radius} ${turn}V${y2 - turn}q0 ${turn} ${radius} ${turn}H${x2}`;
}
