import { createContext, use, useState, type ReactNode } from 'react';
import { classes, Icon } from '../controls';

/** Rows are unmounted when they scroll away, so the list remembers which folds the user opened or closed. */
export const FoldMemory = createContext<{ open: Map<string, boolean>; onToggle?(): void } | undefined>(undefined);

interface Props {
  id: string;
  summary: ReactNode;
  /** Controls beside the summary, which do not toggle it. */
  actions?: ReactNode;
  /** Holds until the user toggles it. */
  open?: boolean;
  className?: string;
  children: ReactNode;
}

export function Fold({ id, summary, actions, open: openByDefault = false, className, children }: Props) {
  const memory = use(FoldMemory);
  const [chosen, setChosen] = useState(memory?.open.get(id));
  const open = chosen ?? openByDefault;
  function toggle() {
    memory?.open.set(id, !open);
    memory?.onToggle?.();
    setChosen(!open);
  }
  return (
    <div className={classes('fold', className)}>
      <div className="fold-head">
        <button type="button" className="row grow" aria-expanded={open} onClick={toggle}>
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          {summary}
        </button>
        {actions}
      </div>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}
