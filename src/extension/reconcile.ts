export interface Branching<Row> {
  children?: Row[];
  /** Gives children that are costly to make. They are kept as `children` once the editor has asked for them. */
  unfold?(): Row[];
}

/** How a tree's rows are told apart, and what the editor shows of each. */
export interface RowShape<Row> {
  idOf(row: Row): string;
  lookOf(row: Row): unknown;
}

/**
 * Brings the rows on screen up to date in place, and gives those to redraw. Undefined means that the list itself
 * differs. While the editor redraws a row, clicks on the rows beneath it lose their target, so few are redrawn.
 */
export function reconcile<Row extends Branching<Row>>(
  shown: Row[],
  next: Row[],
  shape: RowShape<Row>,
): Row[] | undefined {
  if (shown.length !== next.length || shown.some((row, n) => shape.idOf(row) !== shape.idOf(next[n] ?? row)))
    return undefined;
  return shown.flatMap((row, n) => {
    const fresh = next[n] ?? row;
    const { children } = row;
    const alike = JSON.stringify(shape.lookOf(row)) === JSON.stringify(shape.lookOf(fresh));
    const beneath = alike
      ? reconcile(children ?? [], (children && (fresh.children ?? fresh.unfold?.())) ?? [], shape)
      : undefined;
    Object.assign(row, fresh, { children: beneath ? children : fresh.children });
    return beneath ?? [row];
  });
}
