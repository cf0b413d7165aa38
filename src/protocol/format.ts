import { tokensOf, type Usage } from './usage';

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const formatDollars = (dollars: number): string =>
  dollars > 0 && dollars < 0.005 ? '<$0.01' : `$${dollars.toFixed(2)}`;

export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(1)}M`;
}

/** Dollars where the price is known, tokens where it is not. */
export function formatSpend(usage: Usage): string {
  if (!usage.unpriced) return formatDollars(usage.cost);
  return usage.cost
    ? `${formatDollars(usage.cost)} + ${formatTokens(usage.unpriced)} tokens`
    : `${formatTokens(tokensOf(usage))} tokens`;
}

export function formatDuration(ms: number, tenths = true): string {
  const seconds = Math.round(ms / 1000);
  if (tenths && ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

let moments: Intl.DateTimeFormat | undefined;

/** `toLocaleString` would build a formatter for each row of a list. */
export const formatMoment = (time: number): string =>
  (moments ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'short' })).format(time);

export const shorten = (value: string, length: number): string =>
  value.length > length ? `${value.slice(0, length - 1).toWellFormed()}…` : value;

/** The first line of `value`, cut to `length` characters. */
export const headline = (value: string, length = 80): string => shorten(value.trim().split('\n', 1)[0] ?? '', length);

/** The first few of `names`, and a count of the rest. */
export const someOf = (names: readonly string[], shown = 10): string =>
  names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

/** Keeps the start and the end of a text that is too long, and says how much was cut. */
export function clip(value: string, length: number): string {
  if (value.length <= length) return value;
  const half = Math.floor(length / 2);
  return `${value.slice(0, half)}\n[${value.length - 2 * half} characters cut]\n${value.slice(-half)}`.toWellFormed();
}
