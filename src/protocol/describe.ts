import { textOf } from './conversation';
import type { RunEvent } from './events';
import { formatSpend, headline, plural } from './format';

/** What an event says beyond its kind, its origin and its status, in one line. It may be empty. */
export const describeEvent = (event: RunEvent): string => headline(gistOf(event) ?? '', 200);

function gistOf(event: RunEvent): string | undefined {
  switch (event.kind) {
    case 'runStarted':
      return event.task;
    case 'runEnded':
      return event.cause ?? event.answer;
    case 'messageQueued':
      return event.input.text;
    case 'asked':
      if (event.ask.kind === 'approval') return `${event.ask.tool}: ${event.ask.subject}`;
      return event.ask.kind === 'consent' ? event.ask.title : event.ask.question;
    case 'answered':
      return event.answer?.kind === 'reply' ? event.answer.text : (event.answer?.kind ?? 'withdrawn');
    case 'planContextSet':
      return event.context;
    case 'subTaskAdded':
      return `${event.spec.id} for ${event.spec.specialist}: ${event.spec.description}`;
    case 'subTaskEdited':
      return Object.keys(event.edit).join(', ');
    case 'subTaskEnded':
    case 'attemptEnded':
      return event.cause ?? event.report?.summary;
    case 'resultsDelivered':
      return event.subTasks.join(', ');
    case 'promptDefined':
      return event.tools.map(({ name }) => name).join(', ');
    case 'attemptStarted':
      return `${event.agent} as ${event.role}`;
    case 'promptChosen':
      return event.model;
    case 'merged':
      return `${plural(event.files.length, 'file')}, ${plural(event.conflicts.length, 'conflict')}`;
    case 'prompted':
      return event.label ?? textOf(event.blocks);
    case 'replied': {
      const calls = event.blocks.flatMap((block) => (block.type === 'tool_use' ? [block.name] : []));
      return `${calls.join(', ') || headline(textOf(event.blocks))} (${formatSpend(event.usage)})`;
    }
    case 'toolStarted':
      return event.title;
    case 'toolEnded':
      return textOf(event.result.content);
    case 'evaluated':
      return `${event.verdict.evaluator}: ${event.verdict.feedback}`;
    case 'workspaceChanged':
      return event.paths.join(', ');
    case 'checked':
      return `${event.check.name}: ${event.check.command}`;
    default:
      if ('cause' in event) return event.cause;
      if ('reason' in event) return event.reason;
      if ('text' in event) return event.text;
      if ('usage' in event) return formatSpend(event.usage);
      return 'path' in event ? String(event.path) : undefined;
  }
}
