import { createHash } from 'node:crypto';
import * as z from 'zod';
import { headline, messageOf, someOf } from '../protocol/format';
import type { Change } from '../shell/changes';
import { parseCommand } from '../shell/parse';
import { namedBy, stagedRecipe } from '../shell/recipe';
import type { AttemptOutcome, Shell } from '../shell/shell';
import { isSecret } from '../protocol/secrets';
import { defineTool, type ToolContext } from './tool';

const DEFAULT_TIMEOUT_MS = 120_000;
const LAST_WORDS_CHARS = 120;
const MAX_TIMEOUT_MS = 1_800_000;
/** `npm test | tail` exits as `tail` does, which would pass a failure off as evidence. 141 is only a closed pipe. */
const TRIMS_OUTPUT = /\|&?\s*(tail|head|tee)\b[^|;&\n]*$/;
const EXIT_AS_PIPELINE = `trap 'for code in "\${PIPESTATUS[@]}"; do ((code == 0 || code == 141)) || exit "$code"; done' EXIT; `;

export function bashTool(shell: Shell) {
  const roots = shell.workspace.roots;
  const otherRoots = roots.slice(1).map(({ name, path }) => `${name}/ is at ${path}`);
  const start = otherRoots.length ? `${roots[0]?.name}/ (${otherRoots.join(', ')})` : 'the workspace root';
  const approvedRecipes = new Set<string>();

  return defineTool({
    name: 'Bash',
    description:
      `Runs a bash command on your staged files, starting in ${start} each time. File changes are staged like edits; ` +
      'git-ignored output is kept, and $TMPDIR until you report. Background processes and changes to git (commits, stashes) end with the command.',
    input: z.object({
      command: z.string().trim().min(1),
      timeout: z.number().positive().optional().describe(`ms, default ${DEFAULT_TIMEOUT_MS}`),
      network: z
        .boolean()
        .optional()
        .describe('Asks the user for the network. Put only the install or fetch in this command'),
    }),
    effect: 'execute',
    warmUp: () => shell.secrets(),
    title: ({ command }) => `Run ${headline(command)}`,
    async run({ command, timeout = DEFAULT_TIMEOUT_MS, network }, context) {
      const { layer, signal } = context;
      const { parts, hidden, opaque, patterns, words } = parseCommand(
        command,
        roots.map(({ path }) => path),
      );
      const { confined, label, cause } = await shell.backend();
      const recipe = confined ? undefined : await stagedRecipe(command, layer);
      await context.approve({
        tool: 'Bash',
        subject: command,
        parts,
        hidden,
        opaque,
        patterns,
        approvedAs: network ? 'Network' : undefined,
        askAgain: recipe && !approvedRecipes.has(recipe.id),
        detail: recipe && `Staged changes to ${someOf(recipe.paths)} may change what this runs.`,
        confinement: confined
          ? `${label}, ${network ? 'with the network and your package registry logins' : 'no network'}`
          : `${label}: it can reach your files and the network${cause ? `, because ${cause}` : ''}`,
      });
      if (recipe) approvedRecipes.add(recipe.id);
      // A command that names a secret file asks for it, as Read would.
      const secrets = words.some(isSecret) ? await shell.secrets() : [];
      for (const path of secrets.filter(namedBy(words))) await context.readable(path);

      const outcome = await shell.run(context.origin.attempt ?? '', layer, {
        script: command,
        prelude: TRIMS_OUTPUT.test(command) ? EXIT_AS_PIPELINE : undefined,
        timeoutMs: Math.min(timeout, MAX_TIMEOUT_MS),
        signal,
        network,
        mayShow: (path) => context.mayShow(path),
        onOutput: (text) => context.output(text),
      });
      const staged = await stage(outcome, context);
      const { exitCode, log } = outcome;
      const lastWords = outcome.output.replace(/\s+/g, ' ').trim().slice(-LAST_WORDS_CHARS).toWellFormed();
      return {
        content: [outcome.output, ...describe(outcome, staged, network)].filter(Boolean).join('\n'),
        ...((exitCode !== 0 || outcome.refused.size || outcome.discarded) && { isError: true }),
        detail: { kind: 'command', command, exitCode, view: layer.fingerprint(), confinement: label, lastWords, log },
      };
    },
  });
}

/** Stages what `writes` allows, and adds the rest to `refused`. A file that moved is staged or refused as one. */
async function stage({ changes, refused }: AttemptOutcome, context: ToolContext): Promise<string[]> {
  const idOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
  const deletions = new Map<string, Change[]>();
  for (const change of changes) {
    if (change.after || !change.before?.bytes.length) continue;
    const id = idOf(change.before.bytes);
    deletions.set(id, [...(deletions.get(id) ?? []), change]);
  }
  const sources = new Map<Change, Change>();
  for (const change of deletions.size ? changes : []) {
    const source = !change.before && change.after && deletions.get(idOf(change.after.bytes))?.shift();
    if (source) sources.set(change, source);
  }
  const moved = new Set(sources.values());

  const { layer } = context;
  const writable = ({ path }: Change) => context.writable(path, { keepLink: true });
  const staged: string[] = [];
  // Deletions make room for a folder that replaces a file, or the reverse.
  const rank = (change: Change) => (change.after ? (sources.has(change) ? 1 : 2) : 0);
  for (const change of changes.filter((each) => !moved.has(each)).sort((a, b) => rank(a) - rank(b))) {
    const source = sources.get(change);
    try {
      const from = source && (await writable(source));
      const path = await writable(change);
      if (from) await layer.move(from, path);
      if (change.after) await layer.write(path, change.after.bytes, change.after.mode);
      else await layer.remove(path);
      staged.push(from ? `${from} -> ${path}` : change.after ? path : `${path} (deleted)`);
    } catch (error) {
      context.signal.throwIfAborted();
      refused.set(source ? `${source.path} -> ${change.path}` : change.path, messageOf(error));
    }
  }
  return staged;
}

function describe(outcome: AttemptOutcome, staged: string[], network?: boolean): (string | false | undefined)[] {
  const { exitCode, stopped, output, hidden, backend } = outcome;
  const failed = exitCode !== 0;
  const refused = [...outcome.refused].map(([path, cause]) => `Not staged: ${path}: ${cause}`);
  return [
    outcome.fullOutput && `The whole output is in ${outcome.fullOutput}, for Bash to search.`,
    stopped
      ? `Ended because ${stopped}. None of its changes were kept.`
      : (failed || !output) && `Exit code ${exitCode}`,
    outcome.discarded && `None of its changes were kept: ${outcome.discarded}.`,
    staged.length > 0 && `Staged: ${someOf(staged)}`,
    ...refused.slice(0, 10),
    refused.length > 10 && `${refused.length - 10} more changes were not staged.`,
    failed &&
      hidden.length > 0 &&
      `Secret files hidden from commands: ${someOf(hidden)}. Naming one asks the user for it.`,
    failed &&
      backend.confined &&
      !network &&
      /EAI_AGAIN|ENOTFOUND|ENETUNREACH|resolve host|name resolution|network is unreachable/i.test(output) &&
      'It had no network. If it needs one, run it again with network: true.',
    backend.confined && /Read-only file system|EROFS/.test(output) && 'Only the workspace and $TMPDIR can be written.',
    backend.name === 'overlay' &&
      /cross-device link|EXDEV/i.test(output) &&
      'Here a folder cannot be renamed in one step. Plain `mv` works.',
  ];
}
