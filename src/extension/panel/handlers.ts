import { commands } from 'vscode';
import { PANEL_ACTIONS, type FromPanel } from '../../protocol/panel-view';
import { timelineOf } from '../../protocol/timeline';
import type { Handlers } from '../../protocol/webview';
import type { App } from '../app';
import type { EventCache } from './event-cache';
import { journalPage } from './journal-page';

/** Enough to flag a sub-task and name some of its rivals. All the pairs can number a hundred thousand. */
const OVERLAPS_EACH = 12;

export function panelHandlers(app: App, events: EventCache): Handlers<FromPanel> {
  return {
    async act({ action, subTask, attempt }) {
      if (!PANEL_ACTIONS.includes(action)) return;
      const general = action === 'coordinateTask' || action === 'showRequests';
      await commands.executeCommand(
        `baton.${action}`,
        ...(general ? [] : [{ run: app.current?.state.id, subTask, attempt }]),
      );
    },
    approvePlan: async ({ plan }) => (await app.run()).approvePlan(plan),
    rejectPlan: async ({ plan, reason }) => (await app.run()).rejectPlan(plan, reason),
    async editSubTask({ subTask, edit, cleared }) {
      const defaults = Object.fromEntries(cleared.map((field) => [field, undefined]));
      await (await app.run()).editSubTask(subTask, { ...edit, ...defaults });
    },
    addSubTask: async ({ plan, subTask }) => (await app.run()).addSubTask(plan, subTask),
    removeSubTask: async ({ subTask }) => (await app.run()).removeSubTask(subTask),

    async specialists() {
      const { definitions } = await (await app.engine()).roster();
      return definitions.agents.map(({ name, description }) => ({ name, description }));
    },
    async overlaps() {
      const rivals = new Map<string, string[]>();
      function note(subTask: string, other: string): void {
        const others = rivals.get(subTask) ?? [];
        if (others.length < OVERLAPS_EACH) rivals.set(subTask, [...others, other]);
      }
      for (const [first, second] of (await app.run()).overlaps()) {
        note(first, second);
        note(second, first);
      }
      return [...rivals];
    },
    async timeline() {
      const run = await app.run();
      return timelineOf(run.state, events.of(run), Date.now());
    },
    queryJournal: async ({ filter, limit }) => journalPage(events.of(await app.run()), filter, limit),
    readEvent: async ({ index }) => events.of(await app.run())[index],
  };
}
