import { useState, type KeyboardEvent, type PointerEvent, type ReactNode } from 'react';
import { savedValue } from '../shared/channel';
import { classes } from '../shared/controls';
import { useWidth } from './size';

/** In less room than this, the panes stand one above the other. */
const SIDE_BY_SIDE_PX = 820;
const MIN_PERCENT = 15;
const MAX_PERCENT = 85;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -5, ArrowUp: -5, ArrowRight: 5, ArrowDown: 5 };

const savedShares = savedValue<{ beside: number; above: number }>('split');

/** Two panes with a sash between them. */
export function Split({ children: [first, second] }: { children: [ReactNode, ReactNode] }) {
  const [width, ref] = useWidth();
  const [shares, setShares] = useState(() => savedShares.get() ?? { beside: 54, above: 45 });
  const side = width < SIDE_BY_SIDE_PX ? 'above' : 'beside';
  const share = shares[side];

  function resize(percent: number): void {
    const next = { ...shares, [side]: Math.min(MAX_PERCENT, Math.max(MIN_PERCENT, percent)) };
    setShares(next);
    savedShares.set(next);
  }

  function drag({ currentTarget: sash, pointerId, clientX, clientY }: PointerEvent<HTMLElement>): void {
    const box = sash.hasPointerCapture(pointerId) && sash.parentElement?.getBoundingClientRect();
    if (box) resize(100 * (side === 'beside' ? (clientX - box.left) / box.width : (clientY - box.top) / box.height));
  }

  const tracks = `minmax(0, ${share}fr) 1px minmax(0, ${100 - share}fr)`;
  return (
    <div
      ref={ref}
      className={classes('split', side)}
      style={side === 'beside' ? { gridTemplateColumns: tracks } : { gridTemplateRows: tracks }}
    >
      {width > 0 && (
        <>
          {first}
          <div
            className="sash"
            role="separator"
            tabIndex={0}
            aria-label="Resize the panes"
            aria-orientation={side === 'beside' ? 'vertical' : 'horizontal'}
            aria-valuenow={Math.round(share)}
            aria-valuemin={MIN_PERCENT}
            aria-valuemax={MAX_PERCENT}
            onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
            onPointerMove={drag}
            onKeyDown={({ key }: KeyboardEvent) => resize(share + (KEY_STEPS[key] ?? 0))}
          />
          {second}
        </>
      )}
    </div>
  );
}
