import { useEffect, useRef, useState, type MouseEvent, type ReactNode } from 'react';
import { Button, Link } from '../shared/controls';

/** What is being asked. When some of it is out of sight, it says so: nobody should approve half a command. */
export function Details({ children }: { children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const [cut, setCut] = useState(false);
  const [whole, setWhole] = useState(false);
  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const observer = new ResizeObserver(() => setCut(element.scrollHeight > element.clientHeight + 1));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return (
    <>
      <div
        ref={box}
        className={whole ? 'request-detail stack' : 'request-detail stack bounded'}
        tabIndex={0}
        role="group"
        aria-label="Details"
      >
        {children}
      </div>
      {(cut || whole) && (
        <Link className="small" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? 'Show less' : 'There is more. Show all'}
        </Link>
      )}
    </>
  );
}

export function Actions({ children }: { children: ReactNode }) {
  // The second half of a double click would answer the next card, unread.
  const onlySingle = (event: MouseEvent) => event.detail > 1 && event.stopPropagation();
  return (
    <div className="row wrap" onClickCapture={onlySingle}>
      {children}
    </div>
  );
}

interface FieldProps {
  label: string;
  submit: string;
  initial?: string;
  required?: boolean;
  onSubmit(text: string): void;
  /** A field that can be cancelled was opened by the user, so it takes the keyboard. */
  onCancel?(): void;
  children?: ReactNode;
}

export function Field({ label, submit, initial = '', required, onSubmit, onCancel, children }: FieldProps) {
  const [text, setText] = useState(initial);
  const ready = !required || text.trim() !== '';
  return (
    <>
      <textarea
        aria-label={label}
        placeholder={label}
        value={text}
        autoFocus={onCancel !== undefined}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Escape') onCancel?.();
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (ready) onSubmit(text.trim());
        }}
      />
      <Actions>
        <Button kind="primary" disabled={!ready} onClick={() => onSubmit(text.trim())}>
          {submit}
        </Button>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        {children}
      </Actions>
    </>
  );
}
