/** Puts the run's approvals, questions and held plans to the user, one at a time. */
import { createInterface } from 'node:readline/promises';
import { messageOf } from '../protocol/format';
import type { Answer, OpenRequest } from '../protocol/requests';
import type { Plan, RunState } from '../protocol/state';
import type { Run } from '../run/api';
import { printable } from './printable';
import type { Progress } from './progress';

type Prompt = (question: string) => Promise<string>;

const SCOPES = new Map<string, 'once' | 'run' | 'always'>([
  ['y', 'once'],
  ['yes', 'once'],
  ['r', 'run'],
  ['a', 'always'],
]);
const refusal = (typed: string): string | undefined => (/^(no?)?$/i.test(typed) ? undefined : typed);

async function settle({ ask, askers }: OpenRequest, prompt: Prompt): Promise<Answer> {
  const who = askers.flatMap(({ subTask, agent }) => subTask ?? agent ?? []).join(', ') || 'Baton';
  if (ask.kind === 'question') {
    const options = ask.options ?? [];
    const typed = await prompt(
      [`${who} asks: ${ask.question}`, ...options.map((option, index) => `  ${index + 1}. ${option}`), '> '].join('\n'),
    );
    return typed ? { kind: 'reply', text: options[Number(typed) - 1] ?? typed } : { kind: 'deny' };
  }
  const lines =
    ask.kind === 'consent'
      ? [ask.title, ask.detail]
      : [`${who} wants ${ask.tool}: ${ask.subject}`, ask.detail, ask.confinement];
  const lasting =
    ask.kind === 'consent'
      ? ', [a]lways'
      : ask.rules.length
        ? `, for this [r]un or [a]lways as ${ask.rules.join(' ')}`
        : '';
  const typed = await prompt([...lines.filter(Boolean), `Allow? [y]es${lasting}, [n]o or a reason > `].join('\n'));
  const scope = SCOPES.get(typed.toLowerCase());
  return scope ? { kind: 'allow', scope } : { kind: 'deny', reason: refusal(typed) };
}

function describePlan(state: RunState, { id, context }: Plan): string {
  const rows = [...state.subTasks.values()]
    .filter(({ plan }) => plan === id)
    .map((subTask) => {
      const after = subTask.dependencies.length ? `, after ${subTask.dependencies.join(', ')}` : '';
      return `  ${subTask.id} (${subTask.specialist}${after}): ${subTask.description}`;
    });
  return ['The plan:', context, ...rows, 'Run it? [y]es, [n]o or what to change > '].filter(Boolean).join('\n');
}

/** Returns the way to stop asking. */
export function askUser(run: Run, progress: Progress): () => void {
  const { state } = run;
  let open: { isCurrent(): boolean; controller: AbortController } | undefined;

  async function put(isCurrent: () => boolean, exchange: (prompt: Prompt) => Promise<void>): Promise<void> {
    const controller = new AbortController();
    open = { isCurrent, controller };
    await progress.aside(async () => {
      const terminal = createInterface({ input: process.stdin, output: process.stderr });
      terminal.on('SIGINT', () => process.emit('SIGINT'));
      try {
        await exchange(async (question) => {
          const lines = printable(question).split('\n');
          process.stderr.write(`\n${lines.slice(0, -1).join('\n')}\n`);
          return (await terminal.question(lines.at(-1) ?? '', { signal: controller.signal })).trim();
        });
      } catch (error) {
        // The input has closed, or the answer was refused: either way nobody will settle this.
        if (!controller.signal.aborted)
          void run.stop().then(() => process.stderr.write(`${printable(messageOf(error))}\n`));
      } finally {
        terminal.close();
      }
    });
    open = undefined;
    setImmediate(next);
  }

  function next(): void {
    if (open) return open.isCurrent() ? undefined : open.controller.abort();
    if (state.status !== 'running') return;
    const [request] = state.requests.values();
    const plan = [...state.plans.values()].find((held) => held.state === 'held');
    if (request)
      void put(
        () => state.requests.has(request.id),
        async (prompt) => run.answer(request.id, await settle(request, prompt)),
      );
    else if (plan)
      void put(
        () => plan.state === 'held',
        async (prompt) => {
          const typed = await prompt(describePlan(state, plan));
          await (SCOPES.get(typed.toLowerCase()) === 'once'
            ? run.approvePlan(plan.id)
            : run.rejectPlan(plan.id, refusal(typed) ?? ''));
        },
      );
  }

  const unsubscribe = run.subscribe(
    ({ kind }) => (kind === 'asked' || kind === 'answered' || kind.startsWith('plan')) && next(),
  );
  next();
  return () => {
    unsubscribe();
    open?.controller.abort();
  };
}
