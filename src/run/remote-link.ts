/** The way to a remote agent: who may be contacted, with which token, and what its card says. The SDK loads on need. */
import { clip, codeOf, headline, messageOf } from '../protocol/format';
import type { Journal } from '../protocol/journal';
import type { Attempt, RunState } from '../protocol/state';
import type { Peer, Send } from '../remote/a2a/client';
import type { Agent } from '../roster/definitions';
import type { Availability } from '../roster/fleet';
import type { Host } from './api';
import { hasStandingConsent, type ConsentEntry } from './approvals';
import { frozenDefinitions } from './store';

const PROBE_MS = 4000;
/** Starting a run asks twice in a row. */
const PROBE_KEPT_MS = 1000;
const CANCEL_MS = 10_000;
const MAX_SKILLS_CHARS = 1000;

export interface Reach {
  host: Host;
  home: string;
  trust?: boolean;
  /** The attempts of the run that goes on, if it is not a new one. */
  attempts?: RunState['attempts'];
}

export const UNCONFINED = 'It is unconfined: Baton cannot limit what it does there, and its cost is not in the budget.';

export function consentEntry({ name, remote, source }: Agent): ConsentEntry {
  const { url = '', tokenEnv } = remote ?? {};
  const lines = [
    `To: ${url}${/^https:/i.test(url) ? '' : ' (not encrypted)'}`,
    `Token: ${tokenEnv ? `the value of the variable ${tokenEnv}` : 'none'}`,
    UNCONFINED,
  ];
  return { title: `The remote agent "${name}"`, detail: lines.join('\n'), source };
}

function tokenOf({ remote, source }: Agent, host: Host) {
  const variable = remote?.tokenEnv;
  if (variable === undefined) return undefined;
  const value = process.env[variable]?.trim();
  if (!value) throw new Error(`The variable ${variable}, which should hold its token, is not set.`);
  if (/[^ -~]/.test(value)) throw new Error(`The variable ${variable} holds a character that no token has.`);
  if (source.kind !== 'user' && host.models.keys?.().includes(value))
    throw new Error(`The variable ${variable} holds a model provider's key, which a workspace cannot send away.`);
  return { variable, value };
}

/** A cause that is fit to show: short, and without the token, which a server may quote. */
export function causeOf({ remote }: Agent, error: unknown): string {
  const token = process.env[remote?.tokenEnv ?? '']?.trim();
  const cause = messageOf(error) || String(codeOf(error) ?? error);
  return clip(token ? cause.replaceAll(token, '[token]') : cause, 2000);
}

/** Reads the card. The caller must have the user's consent. */
export async function connectTo(agent: Agent, host: Host, patience: number, stop?: AbortSignal): Promise<Peer> {
  const url = agent.remote?.url ?? '';
  const token = tokenOf(agent, host);
  const [{ connect }, { fetchFor }] = await Promise.all([
    import('../remote/a2a/client'),
    import('../models/transport'),
  ]);
  const remedies = { address: () => 'Correct its "url".' };
  const send = (await fetchFor({ baseUrl: new URL(url).href, provider: agent.name, remedies })) as unknown as Send;
  const late = AbortSignal.timeout(patience);
  try {
    return await connect({ url, token, send }, stop ? AbortSignal.any([late, stop]) : late);
  } catch (error) {
    const cause = late.aborted ? `It did not answer in ${patience / 1000} seconds.` : causeOf(agent, error);
    throw new Error(`${url} cannot be used. ${cause}`, { cause: error });
  }
}

function skillsOf({ card }: Peer, only?: string): string {
  const skills = card.skills.filter(({ id }) => only === undefined || id === only);
  const share = Math.max(40, Math.floor(MAX_SKILLS_CHARS / skills.length));
  const lines = skills.map(({ id, description, examples: [example] }) =>
    headline(`${id}: ${description}${example ? ` e.g. ${example}` : ''}`.replaceAll(/\s+/g, ' '), share),
  );
  return headline(lines.join(' | '), MAX_SKILLS_CHARS);
}

export function checkSkill(peer: Peer, skill: string | undefined): void {
  if (skill !== undefined && !peer.card.skills.some(({ id }) => id === skill))
    throw new Error(`It has no skill "${skill}". Its card lists ${skillsOf(peer) || 'none'}`);
}

const probes = new Map<string, Promise<Peer>>();

/** An agent that may not be contacted yet counts as available, and its first assignment asks for consent. */
export async function probeRemote(agent: Agent, { host, home, trust, attempts }: Reach): Promise<Availability> {
  if (!host.trusted()) return { cause: 'A remote agent is not contacted from a workspace that is not trusted.' };
  if (!trust && !hasStandingConsent(host, home, consentEntry(agent))) return {};
  // To leave it out would fail an attempt whose task goes on there. That attempt reads the card, and pauses if it cannot.
  const isAtWork = (attempt: Attempt) =>
    attempt.agent === agent.name && attempt.status === 'running' && attempt.remote?.task;
  if ([...(attempts?.values() ?? [])].some(isAtWork)) return {};
  const { url, skill } = agent.remote ?? {};
  const key = JSON.stringify([url, tokenOf(agent, host)]);
  const probe =
    probes.get(key) ??
    connectTo(agent, host, PROBE_MS).finally(() => setTimeout(() => probes.delete(key), PROBE_KEPT_MS).unref());
  probes.set(key, probe);
  const peer = await probe.catch((error: unknown) => {
    probes.delete(key);
    throw error;
  });
  checkSkill(peer, skill);
  return { version: peer.card.version, skills: skillsOf(peer, skill) };
}

/** Cancels the task of any attempt that ends before it does, also when the run was paused and nobody follows it. */
export function cancelLeftTasks(journal: Journal, host: Host): void {
  journal.subscribe((event) => {
    if (event.kind !== 'attemptEnded' || (event.report && event.status !== 'blocked')) return;
    const { subTask, attempt } = event;
    const task = journal.state.attempts.get(attempt ?? '')?.remote?.task;
    const agent = task && frozenDefinitions(journal.folder).agents.find(({ name }) => name === event.agent);
    if (!task || !agent || !host.trusted()) return;
    void Promise.all([connectTo(agent, host, CANCEL_MS), import('../remote/a2a/task')])
      .then(([peer, { cancelTask }]) => cancelTask(peer, task, AbortSignal.timeout(CANCEL_MS)))
      .catch((error: unknown) => {
        const text = `Its task ${task} was not cancelled, and may still run. ${causeOf(agent, error)}`;
        return journal.hold(async () => journal.emit({ kind: 'noticed', severity: 'warning', text, subTask, attempt }));
      })
      // The run may have been deleted, or taken over by another window.
      .catch(() => {});
  });
}
