/** The one queue of things that only the user can settle. Only whoever asks waits. */
import { hash, randomUUID } from 'node:crypto';
import type { Origin } from '../protocol/events';
import type { Journal } from '../protocol/journal';
import type { Answer, Ask } from '../protocol/requests';
import type { Source } from '../roster/definitions';
import { checkRule, covers, patternsFor, rulesFor } from '../tools/rules';
import type { Permission } from '../tools/tool';
import type { Host, RunOptions } from './api';
import { addGrants, readGrants } from './consent-store';

/** A command or server that a definitions file names. `detail` is all of it, so a change is asked about again. */
export interface ConsentEntry {
  title: string;
  detail: string;
  source: Source;
  /** What is about to leave the machine. It is shown, and asked about even if the user defined the entry. */
  sending?: string;
}

/** Who asks, and how their wait is cut short. */
export interface Asker {
  origin: Origin;
  wait<T>(work: Promise<T>): Promise<T>;
}

interface Pending {
  id: string;
  permission?: Permission;
  digest?: string;
  title?: string;
  waiting: number;
  answer: Promise<Answer>;
  resolve(answer: Answer): void;
}

const digestOf = ({ title, detail }: ConsentEntry): string => hash('sha256', JSON.stringify([title, detail]));

const workspaceKey = ({ workspace }: Host): string => workspace.roots.map(({ path }) => path).join(', ');

/** Whether an entry needs no question: it is the user's own, or they have consented to it for good. */
export function hasStandingConsent(host: Host, home: string, entry: ConsentEntry): boolean {
  const isOwn = entry.source.kind === 'builtIn' || entry.source.kind === 'user';
  return (isOwn && entry.sending === undefined) || digestOf(entry) in readGrants(home, workspaceKey(host)).consents;
}

export type Approvals = ReturnType<typeof createApprovals>;

export function createApprovals(journal: Journal, host: Host, home: string, options: () => RunOptions) {
  const workspace = workspaceKey(host);
  const pending = new Map<string, Pending>();
  const consented = new Set<string>();
  const announced = new Set<string>();

  const approvedRules = () => [
    ...(options().allow ?? []),
    ...journal.state.approved,
    ...readGrants(home, workspace).allow,
  ];
  const approved = (permission: Permission): boolean => covers(approvedRules(), permission);

  async function enqueue(ask: Ask, { origin, wait }: Asker, extra: Partial<Pending> = {}): Promise<Answer> {
    const key = JSON.stringify(ask);
    let request = pending.get(key);
    if (!request) {
      let resolve: Pending['resolve'] = () => {};
      const answer = new Promise<Answer>((settle) => (resolve = settle));
      pending.set(key, (request = { id: randomUUID(), waiting: 0, answer, resolve, ...extra }));
    }
    request.waiting++;
    try {
      journal.emit({ kind: 'asked', id: request.id, ask, ...origin });
      return await wait(request.answer);
    } finally {
      if (--request.waiting === 0 && pending.get(key) === request) {
        pending.delete(key);
        journal.emit({ kind: 'answered', id: request.id });
      }
    }
  }

  function answer(id: string, given: Answer): void {
    const [key, request] = [...pending].find(([, open]) => open.id === id) ?? [];
    if (key === undefined || !request)
      throw new Error('That request is no longer open, or belongs to another window or terminal.');
    const { permission, digest, title = '' } = request;
    const lasting = given.kind === 'allow' && given.scope !== 'once';
    const rules = lasting && permission ? (given.rules ?? rulesFor(permission)) : [];
    rules.forEach(checkRule);
    if (lasting && given.scope === 'always')
      addGrants(home, workspace, { allow: rules, consents: digest ? { [digest]: title } : {} });
    if (digest && given.kind === 'allow') consented.add(digest);
    pending.delete(key);
    journal.emit({ kind: 'answered', id, answer: given.kind === 'allow' ? { ...given, rules } : given });
    request.resolve(given);
    const covered = (other: Pending) =>
      other.permission
        ? !other.permission.askAgain && covers(rules, other.permission)
        : consented.has(other.digest ?? '');
    // Each answer may settle further requests, so the queue is read as it shrinks.
    for (const other of pending.values()) if (covered(other)) answer(other.id, { kind: 'allow', scope: 'once' });
  }

  /** The model gets the error, and the user gets it once as a notice. */
  function refuseUnasked(text: string, forModel = text): never {
    if (!announced.has(text)) journal.emit({ kind: 'noticed', severity: 'warning', text });
    announced.add(text);
    throw new Error(forModel);
  }

  /** The user learns the flags that are missing, and the model what it may do without them. */
  function refuseUnapproved(permission: Permission): never {
    const { tool, subject, parts, detail = '', askAgain } = permission;
    const only = (part: string): Permission => ({ ...permission, parts: [part] });
    const open = parts.filter((part) => !approved(only(part)));
    const rules = rulesFor(permission);
    const missing = rules.filter((rule) => open.some((part) => covers([rule], only(part))));
    const flags = ([missing, rules].find(({ length }) => length) ?? [tool])
      .map((rule) => `--allow '${rule.replaceAll("'", String.raw`'\''`)}'`)
      .join(' ');
    const problem = `${tool} (${subject}) needs approval, and nobody can be asked.`;
    const remedy = askAgain
      ? `${detail} Run it in a terminal or the editor, where you can be asked.`
      : `To allow it, pass ${flags}.`;
    const standing = approvedRules().filter((rule) => patternsFor([rule], tool).length);
    const advice = standing.length
      ? `Approved: ${standing.join(', ')}. Try a call that uses only those.`
      : 'Work without it, and report what is left.';
    refuseUnasked(`${problem} ${remedy}`, `${problem} ${advice} For the user: ${remedy}`);
  }

  function requireAllowed(given: Answer, what: string): void {
    if (given.kind === 'allow') return;
    const reason = given.kind === 'deny' ? given.reason : given.text;
    throw new Error(`The user refused ${what}.${reason ? ` Their reason: ${reason}` : ''}`);
  }

  return {
    approved,
    answer,

    async approve(permission: Permission, asker: Asker): Promise<void> {
      const { tool, subject, detail, confinement } = permission;
      const rules = rulesFor(permission);
      if (!host.interactive) refuseUnapproved(permission);
      requireAllowed(
        await enqueue({ kind: 'approval', tool, subject, detail, confinement, rules }, asker, { permission }),
        'this call',
      );
    },

    async consent(entry: ConsentEntry, asker: Asker): Promise<void> {
      const { title, sending } = entry;
      if (!host.trusted()) throw new Error(`This workspace is not trusted, so nothing that its files name can run.`);
      const digest = digestOf(entry);
      if (options().trust || consented.has(digest) || hasStandingConsent(host, home, entry)) return;
      const detail = sending === undefined ? entry.detail : `${entry.detail}\n\n${sending}`;
      const why =
        sending === undefined ? "It comes from the workspace's files" : 'It would be sent work from this workspace';
      if (!host.interactive)
        refuseUnasked(`Consent is needed: ${title.replace(/\?$/, '')}. ${why}. To give it, pass --trust.`);
      requireAllowed(await enqueue({ kind: 'consent', title, detail }, asker, { digest, title }), 'consent');
    },

    async question(question: string, choices: string[] | undefined, asker: Asker): Promise<string> {
      if (!host.interactive)
        throw new Error('Nobody can be asked in this run. Take the safest reading, and say what you assumed.');
      const given = await enqueue({ kind: 'question', question, options: choices }, asker);
      if (given.kind === 'reply') return given.text;
      throw new Error('The user chose not to answer. Take the safest reading, and say what you assumed.');
    },
  };
}
