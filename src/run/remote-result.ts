/** A remote agent's answer is recorded as calls to Patch and Report, which pass the gate like a local agent's. */
import { randomUUID } from 'node:crypto';
import { formatPatch, parsePatch, reversePatch } from 'diff';
import * as z from 'zod';
import { chainOf, transcriptOf } from '../agent/history';
import { text, type ReplyBlock, type ToolUseBlock } from '../protocol/conversation';
import { clip } from '../protocol/format';
import type { Report } from '../protocol/plan';
import type { Reply } from '../remote/a2a/task';
import { stagePatch } from '../staging/stage-patch';
import { createGate, type Gate } from '../tools/gate';
import { patternsFor } from '../tools/rules';
import { defineTool } from '../tools/tool';
import type { Asker } from './approvals';
import { originOf } from './attempt';
import { passGates } from './evaluators';
import type { Session } from './session';
import { scopesOf, type Job } from './specialist';
import { reportTool } from './tools/report';

const MAX_SUMMARY_CHARS = 50_000;

const use = (name: string, input: unknown): ToolUseBlock => ({ type: 'tool_use', id: randomUUID(), name, input });

/** An agent that answers only in words may give its result as JSON, alone or in a fence. */
function jsonIn(words: string): unknown {
  const fenced = words.split(/^```.*$/m).at(-2);
  try {
    return JSON.parse(fenced ?? words);
  } catch {
    return undefined;
  }
}

export function blocksOf({ texts, patches, data, unread, partial, gaps }: Reply, wantsResult: boolean): ReplyBlock[] {
  const words = texts.join('\n\n');
  const patch = patches.map((each) => (!each || each.endsWith('\n') ? each : `${each}\n`)).join('');
  const shown = wantsResult && words ? [] : data.map((value) => JSON.stringify(value));
  const summary = [words, ...shown].join('\n\n').trim();
  const isEmpty = !summary && !patch;
  const missing = [
    ...gaps,
    ...unread.map((name) => `It returned ${name} as a link or a binary file, which Baton does not take in.`),
    ...(isEmpty ? ['It finished without an answer.'] : []),
  ];
  const report: Report = {
    status: partial || unread.length || isEmpty ? 'partial' : 'complete',
    summary: clip(summary, MAX_SUMMARY_CHARS) || 'It said nothing.',
    gaps: missing.length ? missing : undefined,
    result: data.at(-1) ?? (wantsResult ? jsonIn(words) : undefined),
  };
  return [
    ...(summary.length > MAX_SUMMARY_CHARS ? [text(summary)] : []),
    ...(patches.length ? [use('Patch', { patch })] : []),
    use('Report', report),
  ];
}

/** The patch that stands from earlier in the conversation. */
export function standingPatch({ state }: Session, { attempt }: Job): string | undefined {
  return chainOf(state, attempt.id)
    .flatMap(({ id }) => [...transcriptOf(state, id).calls.values()])
    .flatMap(({ result }) => (result?.detail?.kind === 'edit' ? result.detail.patch : []))
    .at(-1);
}

/** The library swaps the `a/` and `b/` of file names only in a patch with git's headers. */
function reversed(patch: string): string {
  const files = reversePatch(parsePatch(patch)).map((file) => {
    const { isGit, oldFileName = '', newFileName = '' } = file;
    if (isGit || !/^(b\/|\/dev\/null)/.test(oldFileName) || !/^(a\/|\/dev\/null)/.test(newFileName)) return file;
    return { ...file, oldFileName: oldFileName.replace(/^b/, 'a'), newFileName: newFileName.replace(/^a/, 'b') };
  });
  return formatPatch(files);
}

/** The agent's own files never get its patch, so a later one starts from the same files, and replaces the earlier. */
const patchTool = (session: Session, job: Job) =>
  defineTool({
    name: 'Patch',
    description: '',
    input: z.object({ patch: z.string() }),
    effect: 'stage',
    title: () => 'Stage its patch',
    async run({ patch }, { layer, ...access }) {
      const stage = async (diff = ''): Promise<string[]> =>
        diff.trim() ? stagePatch(layer, diff, (path) => access.writable(path)) : [];
      const earlier = standingPatch(session, job);
      if (patch === earlier) return 'Its patch is as before.';
      // If the user has changed those lines since, the new patch may still fit as it is.
      const undone = earlier ? await stage(reversed(earlier)).catch(() => []) : [];
      try {
        const paths = await stage(patch);
        const dropped = undone.filter((path) => !paths.includes(path));
        const content = `Staged: ${paths.join(', ') || 'nothing'}.${dropped.length ? ` No longer changed: ${dropped.join(', ')}.` : ''}`;
        return { content, detail: { kind: 'edit', paths, patch } };
      } catch (error) {
        if (undone.length) await stage(earlier);
        throw error;
      }
    },
  });

export function gateFor(session: Session, job: Job, asker: Asker): Gate {
  const { journal, approvals, hooks, definitions } = session;
  const { subTask, attempt, agent, layer, signal } = job;
  const origin = originOf(attempt);
  const deny = [...definitions.deny, ...agent.disallowedTools];
  const readOnly = subTask.resolves || agent.permissionMode === 'plan' || patternsFor(deny, 'Edit').includes(undefined);
  const own = readOnly ? [] : agent.writes;
  const detail = `Files with this name usually hold secrets. ${agent.name}, at ${agent.remote?.url}, would see or change it.`;
  const accept = async (report: Report) => void (await passGates(session, { subTask, attempt, report }, signal));
  return createGate({
    tools: [patchTool(session, job), reportTool({ resultSchema: subTask.resultSchema }, accept)],
    policy: {
      roster: agent.tools,
      deny,
      writes: [...(own ? [own] : []), ...scopesOf(session, subTask)],
      // Only secret files are asked about here, and a rule that shows one to the user's model says nothing of this agent.
      approved: () => false,
      ask: (permission) =>
        agent.permissionMode === 'dontAsk'
          ? Promise.reject(new Error(`${permission.subject} needs the user's approval, and permissionMode is dontAsk.`))
          : approvals.approve({ ...permission, detail, opaque: true, askAgain: true }, asker),
    },
    layer,
    origin,
    signal,
    seen: new Set(),
    emit: (event) => journal.emit({ ...event, ...origin }),
    trusted: () => session.host.trusted(),
    planValid: job.planValid,
    beforeCall: (call) => hooks.beforeTool({ origin, view: layer, signal }, call),
    afterCall: (call, result) => hooks.afterTool({ origin, view: layer, signal }, call, result),
  });
}
