/** Small controls in the editor's own look. `input`, `textarea` and `select` are styled as they are. */
import type { ComponentProps, ReactNode } from 'react';
import type { Severity } from '../../src/protocol/events';
import { sendShared } from './channel';

export type Tone = 'success' | 'muted' | Severity;

export const classes = (...names: (string | false | undefined)[]): string => names.filter(Boolean).join(' ');

/** A codicon. Without a label it is decoration, which screen readers skip. */
export function Icon({ name, label, tone, spin }: { name: string; label?: string; tone?: Tone; spin?: boolean }) {
  const className = classes('codicon', `codicon-${name}`, tone && `tone-${tone}`, spin && 'spin');
  return label ? (
    <span className={className} role="img" aria-label={label} title={label} />
  ) : (
    <span className={className} aria-hidden />
  );
}

type ButtonProps = ComponentProps<'button'> & { icon?: string; kind?: 'primary' | 'secondary' | 'quiet' };

export function Button({ icon, kind = 'secondary', className, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={classes('button', kind, className)} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: ComponentProps<'button'> & { icon: string; label: string }) {
  return <Button kind="quiet" className={classes('icon-only', className)} aria-label={label} title={label} {...rest} />;
}

export function Link({ className, ...rest }: ComponentProps<'button'>) {
  return <button type="button" className={classes('link', className)} {...rest} />;
}

/** Opens the file's proposed change or, if it has none, the file. */
export function FileLink({ path, line, children }: { path: string; line?: number; children?: ReactNode }) {
  const place = line ? `${path}:${line}` : path;
  return (
    <Link title={`Open ${place}`} onClick={() => sendShared({ type: 'openFile', path, line })}>
      {children ?? place}
    </Link>
  );
}

export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={classes('badge', tone && `badge-${tone}`)} title={title}>
      {children}
    </span>
  );
}

export function Notice({ severity, children }: { severity: Severity; children: ReactNode }) {
  return (
    <div className={`notice notice-${severity}`}>
      <Icon name={severity} tone={severity} label={severity} />
      <div className="notice-body">{children}</div>
    </div>
  );
}

/** Fills a view that is empty, loading (`icon="loading"`) or failed. */
export function Placeholder({ icon, title, children }: { icon: string; title: string; children?: ReactNode }) {
  return (
    <div className="placeholder" role="status">
      <Icon name={icon} spin={icon === 'loading'} />
      <p className="placeholder-title">{title}</p>
      {children}
    </div>
  );
}
