import { textOf } from '../protocol/conversation';
import type { RunEvent } from '../protocol/events';
import { formatSpend, headline, plural } from '../protocol/format';

function gist(event: RunEvent): string | undefined {
  switch (event.kind) {
    case 'runStarted':
      return event.task;
    case 'runEnded':
      return event.cause ?? event.answer;
    case 'messageQueued':
      return event.input.text;
    case 'noticed':
      return event.text;
    case 'asked':
      return event.ask.kind === 'approval'
        ? event.ask.subject
        : event.ask.kind === 'consent'
          ? event.ask.title
          : event.ask.question;
    case 'answered':
      return event.answer?.kind ?? 'withdrawn';
    case 'subTaskAdded':
      return `${event.spec.specialist}: ${event.spec.description}`;
    case 'subTaskRouted':
    case 'subTaskReopened':
      return event.reason;
    case 'subTaskEnded':
    case 'attemptEnded':
      return event.cause ?? event.report?.summary;
    case 'attemptStarted':
      return event.model.resolved;
    case 'prompted':
      return event.label;
    case 'replied': {
      const calls = event.blocks.flatMap((block) => (block.type === 'tool_use' ? [block.name] : []));
      return `${formatSpend(event.usage)} ${calls.join(', ') || textOf(event.blocks)}`;
    }
    case 'toolStarted':
      return event.title;
    case 'toolEnded':
      return textOf(event.result.content);
    case 'evaluated':
      return `${event.verdict.evaluator}: ${event.verdict.feedback}`;
    case 'checked':
      return event.check.name;
    case 'merged':
    case 'applied':
    case 'undone':
      return plural(event.files.length, 'file');
    default:
      return 'cause' in event ? event.cause : undefined;
  }
}

/** What an event says, in one line. */
export const describeEvent = (event: RunEvent): string => headline(gist(event) ?? '', 100);
