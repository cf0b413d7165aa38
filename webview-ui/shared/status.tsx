import { useEffect, useState } from 'react';
import { formatDuration, formatSpend, formatTokens } from '../../src/protocol/format';
import type { Progress } from '../../src/protocol/progress';
import { tokensOf, type Usage } from '../../src/protocol/usage';
import { Icon, type Tone } from './controls';

/** Each status has a shape of its own, so colour is never the only sign. */
const LOOKS: Record<Progress, { icon: string; tone: Tone; label: string }> = {
  waiting: { icon: 'circle-large-outline', tone: 'muted', label: 'Waiting' },
  running: { icon: 'loading', tone: 'info', label: 'Running' },
  needsYou: { icon: 'bell-dot', tone: 'warning', label: 'Needs you' },
  paused: { icon: 'debug-pause', tone: 'warning', label: 'Paused' },
  complete: { icon: 'pass-filled', tone: 'success', label: 'Complete' },
  partial: { icon: 'warning', tone: 'warning', label: 'Partial' },
  blocked: { icon: 'circle-slash', tone: 'error', label: 'Blocked' },
  failed: { icon: 'error', tone: 'error', label: 'Failed' },
  stopped: { icon: 'stop-circle', tone: 'muted', label: 'Stopped' },
  skipped: { icon: 'debug-step-over', tone: 'muted', label: 'Skipped' },
};

export const statusLabel = (status: Progress): string => LOOKS[status].label;

export function StatusIcon({ status }: { status: Progress }) {
  const { icon, tone, label } = LOOKS[status];
  return <Icon name={icon} tone={tone} label={label} spin={status === 'running'} />;
}

/** The time now, renewed every second while `ticking`. */
export function useNow(ticking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticking) return undefined;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [ticking]);
  return now;
}

/** Counts up until there is a `to`. */
export function Elapsed({ from, to }: { from: number; to?: number }) {
  const now = useNow(to === undefined);
  return <span className="figure">{formatDuration(Math.max(0, (to ?? now) - from))}</span>;
}

/** Tokens and cost, with the cache's share on hover. */
export function Spend({ usage }: { usage: Usage }) {
  const { input, output, cacheRead, cacheWrite, unpriced } = usage;
  const parts = { input, output, 'read from cache': cacheRead, 'written to cache': cacheWrite };
  const detail = Object.entries(parts).map(([name, count]) => `${formatTokens(count)} ${name}`);
  return (
    <span className="figure" title={detail.join(', ') + (unpriced ? '. The price of this model is not known.' : '')}>
      {!unpriced && `${formatTokens(tokensOf(usage))} tokens · `}
      {formatSpend(usage)}
    </span>
  );
}
