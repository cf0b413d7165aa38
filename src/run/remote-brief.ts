/** All that a remote agent is told at the start of an attempt. */
import * as z from 'zod';
import { text, type InputBlock } from '../protocol/conversation';
import type { Attempt } from '../protocol/state';
import type { ToolContext } from '../tools/tool';
import { assignmentOf, briefing, contextOf } from './briefing';
import type { Session } from './session';
import type { Job } from './specialist';

export const WHOLE_PATCH = 'A new patch replaces your earlier one, so it must hold all your changes.';

/** The definition's skill or, where it leaves the choice open, the one that the sub-task's input names. */
export const skillOf = ({ agent, subTask }: Job): string | undefined =>
  agent.remote?.skill ?? z.object({ skill: z.string() }).safeParse(subTask.input).data?.skill;

/** `previous` is an attempt that it finished. Even then it is told the assignment, since an agent may keep no history. */
export async function remoteBrief(
  session: Session,
  job: Job,
  previous: Attempt | undefined,
  context: ToolContext,
): Promise<InputBlock[]> {
  const { subTask, agent } = job;
  const shared = contextOf(session.state, subTask);
  const skill = skillOf(job);
  const opening = [
    agent.prompt,
    shared && `<context>\n${shared}\n</context>`,
    skill && `Use your skill "${skill}".`,
    subTask.resultSchema && `Give your result as JSON that fits this schema: ${JSON.stringify(subTask.resultSchema)}`,
    previous &&
      `<earlier_assignment>\n${await assignmentOf(session, subTask, agent, undefined, context.mayShow)}\n</earlier_assignment>`,
    previous && `<your_answer>\n${previous.report?.summary}\n</your_answer>`,
  ].filter(Boolean);
  const brief = await briefing(session, subTask, agent, previous, context);
  return opening.length ? [text(opening.join('\n\n')), ...brief] : brief;
}

/** The message as the user reads it before consenting. */
export function preview(blocks: InputBlock[]): string {
  const shown = blocks.map((block) => (block.type === 'text' ? block.text : `[an image, ${block.source.media_type}]`));
  return `Your consent also covers later messages, which its transcripts show. This is the first:\n\n${shown.join('\n\n')}`;
}
