import type { EventBody, Origin, RunEvent } from '../../../src/protocol/events';
import type { SubTaskSpec } from '../../../src/protocol/plan';
import { applyEvent } from '../../../src/protocol/reducer';
import { emptyRun } from '../../../src/protocol/state';

export const spec = (id: string, fields: Partial<SubTaskSpec> = {}): SubTaskSpec => ({
  id,
  specialist: 'coder',
  description: `Do ${id}.`,
  dependencies: [],
  files: [],
  onFailure: 'required',
  ...fields,
});

/** A run whose events, and their times, a test writes itself. */
export function recording() {
  const state = emptyRun('run');
  const events: RunEvent[] = [];
  const listeners = new Set<(event: RunEvent) => void>();

  function emit(at: number, body: EventBody & Origin) {
    const event = { ...body, run: 'run', at } as RunEvent;
    events.push(event);
    applyEvent(state, event);
    listeners.forEach((listener) => listener(event));
  }

  emit(0, { kind: 'runStarted', format: 1, task: 'Test', roots: [], settings: { budget: 5, concurrency: 4 } });
  return {
    state,
    events,
    emit,
    subscribe(listener: (event: RunEvent) => void) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    plan(at: number, plan: string, ...specs: SubTaskSpec[]) {
      emit(at, { kind: 'planOpened', plan });
      for (const one of specs) emit(at, { kind: 'subTaskAdded', plan, spec: one, subTask: one.id });
      emit(at, { kind: 'planAccepted', plan });
    },
    start(at: number, subTask: string, attempt = subTask) {
      emit(at, { kind: 'attemptStarted', role: 'worker', model: { resolved: 'm' }, agent: 'coder', subTask, attempt });
    },
    end(at: number, subTask: string, status: 'complete' | 'failed' = 'complete', attempt = subTask) {
      emit(at, { kind: 'attemptEnded', status, evidence: { files: [], commands: [], doubts: [] }, subTask, attempt });
      emit(at, { kind: 'subTaskEnded', status, subTask });
    },
  };
}
