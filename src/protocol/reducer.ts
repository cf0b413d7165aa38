import { applyAttemptEvent } from './reduce-attempts';
import { applyChecksEvent } from './checks';
import type { RunEvent } from './events';
import { applyPlanEvent } from './reduce-plans';
import { applyReviewEvent } from './review';
import type { RunState } from './state';

/** The one way that a run's state changes. It works in place, so a long journal replays in linear time. */
export function applyEvent(state: RunState, event: RunEvent): void {
  state.updatedAt = event.at;
  applyLifecycleEvent(state, event);
  applyPlanEvent(state, event);
  applyAttemptEvent(state, event);
  applyReviewEvent(state.review, event);
  applyChecksEvent(state, event);
}

function applyLifecycleEvent(state: RunState, event: RunEvent): void {
  const { at } = event;
  switch (event.kind) {
    case 'runStarted':
      Object.assign(state, {
        task: event.task,
        roots: event.roots,
        settings: event.settings,
        startedAt: at,
        resumedAt: at,
      });
      break;
    case 'runResumed':
      Object.assign(state, { status: 'running', pause: undefined, settings: event.settings, resumedAt: at });
      break;
    case 'settingsChanged':
      state.settings = event.settings;
      break;
    case 'runPaused':
      state.status = 'paused';
      state.pause = { reason: event.reason, cause: event.cause };
      state.requests.clear();
      break;
    case 'runEnded':
      state.status = event.status;
      state.pause = undefined;
      state.endings.push({ at, status: event.status, answer: event.answer, gaps: event.gaps, cause: event.cause });
      break;
    case 'messageQueued':
      state.inbox.push({ id: event.id, input: event.input, from: event.from, subTask: event.subTask });
      break;
    case 'noticed':
      if (!event.attempt) state.notices.push({ at, severity: event.severity, text: event.text });
      break;
    case 'asked': {
      const open = state.requests.get(event.id);
      const askers = [...(open?.askers ?? []), { agent: event.agent, subTask: event.subTask }];
      state.requests.set(event.id, { id: event.id, ask: event.ask, at: open?.at ?? at, askers });
      break;
    }
    case 'answered':
      state.requests.delete(event.id);
      if (event.answer?.kind === 'allow' && event.answer.scope === 'run')
        state.approved.push(...(event.answer.rules ?? []));
      break;
    default:
  }
}
