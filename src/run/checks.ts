/** Runs the project's checks on staged work, and tells what the work broke from what was broken before. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckResult, ChecksStarted } from '../protocol/checks';
import { clip, messageOf } from '../protocol/format';
import type { Journal } from '../protocol/journal';
import type { Check, Definitions } from '../roster/definitions';
import type { Inheritance, Outcome, Scratch } from '../shell/shell';
import { sameContent } from '../shell/staged-sheet';
import type { Selection } from '../staging/selection';
import type { StagedView } from '../staging/staged-view';
import type { View } from '../staging/view';
import { freezeView, noticeChanges, type Site } from './checked-view';
import { newFailures } from './checks-compare';
import { namesDependencies } from './checks-suggest';
import { permit, type CommandHost } from './workspace-command';

export interface ChecksOptions extends CommandHost, Site {
  journal: Journal;
  definitions: Pick<Definitions, 'checks' | 'prepare'>;
}

interface CheckReport {
  results: CheckResult[];
  /** For the coordinator. Empty when no check is defined. */
  text: string;
}

export interface Checks {
  /** Results are journaled as they come. Nothing reruns on a view that was checked already. */
  run(on: CheckResult['on'], signal: AbortSignal, selection?: Selection): Promise<CheckReport>;
}

type Step = Check & { prepares?: true };

interface Round {
  started: ChecksStarted;
  results: CheckResult[];
}

const EXCERPT_CHARS = 2500;
const UNEQUIPPED =
  'It cannot get far enough to judge this part without what the agents installed or built, which may hold what you left out. ' +
  'Install or build in the workspace, or set `prepare` in agents.yaml.';

export function createChecks(options: ChecksOptions): Checks {
  const { journal, staging, shell, definitions, mayShow } = options;
  const prepare: Step[] = definitions.prepare ? [{ ...definitions.prepare, name: 'prepare', prepares: true }] : [];
  const steps: Step[] = definitions.checks.length ? [...prepare, ...definitions.checks] : [];
  const known = new Map<string, Round>();
  /** How each step ended on the workspace as it is, by the ignored output that it had. */
  const baselines = new Map<string, Map<Step, Outcome>>();
  let epoch = '';
  let queue: Promise<unknown> = Promise.resolve();

  function execute(scratch: Scratch, step: Step, signal: AbortSignal, onStart?: (log: string) => void) {
    const { command: script, timeoutMs, prepares } = step;
    const command = { script, timeoutMs, signal, mayShow, onStart, network: prepares, env: { CI: 'true' } };
    return scratch.run(command, prepares ? 'all' : 'output');
  }

  /** Only a failure needs it, so a passing run pays for each check once. */
  function lazyBaseline(permitted: Step[], inherit: 'nothing' | 'proposal', signal: AbortSignal) {
    const output = inherit === 'nothing' ? '' : shell.outputId();
    const baseline = baselines.get(output) ?? new Map<Step, Outcome>();
    baselines.set(output, baseline);
    let scratch: Scratch | undefined;
    let next = 0;
    return {
      async outcomeOf(step: Step): Promise<Outcome | undefined> {
        // A check may depend on what an earlier one built.
        for (let earlier; !baseline.has(step) && (earlier = permitted[next++]);) {
          scratch ??= await shell.scratch(staging.base(), inherit);
          baseline.set(earlier, await execute(scratch, earlier, signal));
        }
        return baseline.get(step);
      },
      close: () => scratch?.close(),
    };
  }

  async function judge(after: Outcome, before?: Outcome): Promise<Pick<CheckResult, 'status' | 'excerpt'>> {
    const read = ({ log }: Outcome) => readFile(join(journal.folder, log), 'utf8');
    const failedAlike = before !== undefined && before.exitCode !== 0;
    const added = failedAlike ? newFailures(await read(before), await read(after)) : [];
    const old = failedAlike && before.exitCode === after.exitCode && !added.length;
    const notes = [
      after.stopped && `It was ended because ${after.stopped}.`,
      added.length > 0 && `It failed before too, but this is new:\n${clip(added.slice(0, 15).join('\n'), 1500)}\n`,
      after.output.slice(-EXCERPT_CHARS).toWellFormed(),
      after.hidden.length > 0 && `Secret files were hidden from it, such as ${after.hidden[0]}.`,
    ];
    return { status: old ? 'failedBefore' : 'failed', excerpt: notes.filter(Boolean).join('\n') };
  }

  /** A build may hold code that the user left out, and an install may hold packages that they did. */
  async function inheritance(view: View): Promise<Inheritance> {
    const left = [...journal.state.review.rejections.values()].map(({ path }) => path);
    if (view.fingerprint() === staging.proposal.fingerprint() && !left.length) return 'proposal';
    const [all, chosen] = await Promise.all([staging.proposal.overlay(), view.overlay()]);
    for (const [path, content] of all) if (!sameContent(content, chosen.get(path))) left.push(path);
    return left.some(namesDependencies) ? 'nothing' : 'installsOnly';
  }

  async function runAll(view: StagedView, on: CheckResult['on'], signal: AbortSignal): Promise<Round> {
    // The proposal may move on while they run.
    const [{ started, overlay }, inherit] = await Promise.all([
      freezeView(
        options,
        view,
        steps.map(({ name }) => name),
      ),
      inheritance(view),
    ]);
    const fingerprint = started.view;
    journal.emit(started);
    const frozen = { overlay: () => Promise.resolve(overlay) };
    const results = new Map<Step, CheckResult>();
    function record(step: Step, update: Partial<CheckResult>): void {
      const { name, command } = step;
      const blank = { name, command, on, view: fingerprint, exitCode: null, confinement: '', excerpt: '' };
      const check: CheckResult = { ...blank, status: 'running', ...results.get(step), ...update };
      results.set(step, check);
      journal.emit({ kind: 'checked', check });
    }
    const skipRest = (excerpt: string) => {
      const open = steps.filter((step) => (results.get(step)?.status ?? 'running') === 'running');
      for (const step of open) record(step, { status: 'notRun', excerpt });
    };

    const permitted: Step[] = [];
    const before = lazyBaseline(permitted, 'nothing', signal);
    const equipped =
      inherit !== 'proposal' && shell.outputId() ? lazyBaseline(permitted, 'proposal', signal) : undefined;
    async function judgeFailure(step: Step, outcome: Outcome) {
      if (!fingerprint) return judge(outcome, outcome);
      const verdict = await judge(outcome, await before.outcomeOf(step));
      if (verdict.status !== 'failedBefore' || !equipped) return verdict;
      // Both may have stopped short for want of what the agents made, which says nothing of the changes.
      const { status } = await judge(outcome, await equipped.outcomeOf(step));
      return status === 'failedBefore' ? verdict : { status, excerpt: `${UNEQUIPPED}\n${verdict.excerpt}` };
    }
    let scratch: Scratch | undefined;
    try {
      for (const step of steps) {
        const name = step.prepares ? 'the preparation for checks' : `the check "${step.name}"`;
        try {
          await permit(options, { ...step, name, network: step.prepares }, frozen, signal);
          permitted.push(step);
        } catch (error) {
          if (step.prepares || signal.aborted) throw error;
          record(step, { status: 'notRun', excerpt: messageOf(error) });
        }
      }
      for (const step of permitted) record(step, { confinement: (await shell.backend()).label });
      for (const step of permitted) {
        scratch ??= await shell.scratch(frozen, inherit);
        const outcome = await execute(scratch, step, signal, (log) => record(step, { log }));
        const { exitCode } = outcome;
        if (exitCode === 0)
          record(step, { exitCode, status: 'passed', excerpt: outcome.output.slice(-300).toWellFormed() });
        else record(step, { exitCode, ...(await judgeFailure(step, outcome)) });
        if (exitCode !== 0 && step.prepares) throw new Error('The preparation command failed.');
      }
    } catch (error) {
      skipRest(signal.aborted ? 'It was stopped.' : messageOf(error));
      signal.throwIfAborted();
    } finally {
      void scratch?.close();
      void before.close();
      void equipped?.close();
    }
    return { started, results: steps.flatMap((step) => results.get(step) ?? []) };
  }

  function repeat({ started, results: earlier }: Round, on: CheckResult['on']): Round {
    const results = earlier.map((check) => ({ ...check, on }));
    journal.emit(started);
    for (const check of results) journal.emit({ kind: 'checked', check });
    return { started, results };
  }

  async function run(on: CheckResult['on'], signal: AbortSignal, selection?: Selection): Promise<CheckReport> {
    await noticeChanges(options);
    // The workspace itself has changed after an Apply or a save, and may have between two turns.
    const { resumedAt, review, checked } = journal.state;
    const now = `${resumedAt} ${review.applications.length} ${checked?.workspaceRevision ?? 0}`;
    if (now !== epoch) for (const cache of [known, baselines]) cache.clear();
    epoch = now;
    const view = on === 'accepted' ? staging.accepted(selection) : staging.proposal;
    const key = `${view.fingerprint()} ${shell.outputId()}`;
    const earlier = known.get(key);
    const round = earlier ? repeat(earlier, on) : await runAll(view, on, signal);
    const { results } = round;
    if (results.every(({ status }) => status !== 'notRun')) known.set(key, round);
    return { results, text: results.map(describe).join('\n') };
  }

  return {
    run(on, signal, selection) {
      if (!steps.length) return Promise.resolve({ results: [], text: '' });
      const report = queue.then(() => journal.hold(() => run(on, signal, selection)));
      queue = report.catch(() => {});
      return report;
    },
  };
}

function describe({ name, command, status, exitCode, excerpt }: CheckResult): string {
  const check = `Check ${name} (${command})`;
  if (status === 'passed') return `${check} passed.`;
  if (status === 'failedBefore') return `${check} fails, but in the same way without these changes.`;
  if (status === 'failed')
    return `${check} FAILED${exitCode === null ? '' : ` with exit code ${exitCode}`}:\n${excerpt}`;
  return `${check} did not run: ${excerpt}`;
}
