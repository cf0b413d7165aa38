import { useEffect, useEffectEvent, useState } from 'react';
import { messageOf } from '../../src/protocol/format';
import type { FromPanel, PanelAction, PanelResults, ToPanel } from '../../src/protocol/panel-view';
import { openChannel } from '../shared/channel';

export const { send, request, on } = openChannel<FromPanel, ToPanel, PanelResults>();

export const act = (action: PanelAction, target?: { subTask?: string; attempt?: string }): void =>
  send({ type: 'act', action, ...target });

/** Asks the extension at first, and again whenever `key` changes. The last answer stands until the next arrives. */
export function useAnswer<Value>(ask: () => Promise<Value>, key: unknown): { value?: Value; error?: string } {
  const [answer, setAnswer] = useState<{ value?: Value; error?: string }>({});
  const askNow = useEffectEvent(ask);
  useEffect(() => {
    let current = true;
    askNow().then(
      (value) => current && setAnswer({ value }),
      (error: unknown) => current && setAnswer({ error: messageOf(error) }),
    );
    return () => void (current = false);
  }, [key]);
  return answer;
}

/** Runs a form's action, one at a time, and keeps its error for the form to show. */
export function useSubmit(): {
  busy: boolean;
  error?: string;
  submit(this: void, action: () => Promise<unknown>): void;
} {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  function submit(action: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) }),
    );
  }
  return { ...state, submit };
}
