/** What one agent may read, change and run. The gate hands these checks to its tools. */
import type { Layer } from '../staging/view';
import { covers, pathMatcher, patternsFor, refusing, takesPaths } from './rules';
import { isSecret } from '../protocol/secrets';
import type { Permission, ToolContext } from './tool';

export interface Policy {
  roster: string[];
  deny: string[];
  /** A path must fit every list: the agent's own, its sub-task's, and those of the sub-coordinators above it. */
  writes: string[][];
  /** Whether the user has approved the call already. */
  approved(permission: Permission): boolean;
  /** Asks the user, and throws if they refuse or nobody can be asked. */
  ask(permission: Permission, call: string): Promise<void>;
}

export type Access = Pick<ToolContext, 'readable' | 'writable' | 'mayShow' | 'approve'>;

const GIT_FOLDER = /(^|\/)\.git(\/|$)/i;

const secretRead = (path: string): Permission => ({
  tool: 'Read',
  subject: path,
  parts: [path],
  detail: 'Files with this name usually hold secrets. Its content would be sent to the model.',
});

/** Gives the checks for one call of one tool. */
export function createAccess(policy: Policy, layer: Layer): (tool: string, call: string) => Access {
  const { roster, deny } = policy;
  const revealed = new Set<string>();
  const scopes = policy.writes.map((globs) => ({ globs, owns: pathMatcher(globs) }));
  const fences = new Map<string, (path: string) => string | undefined>();

  /** Why the rules for `tool` keep it from a path, if they do. */
  function fence(tool: string, path: string): string | undefined {
    if (!takesPaths(tool)) return undefined;
    let check = fences.get(tool);
    if (!check) {
      const offered = patternsFor(roster, tool);
      const limits = offered.includes(undefined) ? [] : offered.filter((pattern) => pattern !== undefined);
      const within = limits.length ? pathMatcher(limits) : () => true;
      const denied = pathMatcher(
        patternsFor(deny, tool).map((pattern) => pattern ?? '.'),
        { nocase: true },
      );
      check = (target) => {
        if (denied(target)) return `A rule denies ${tool} on ${target}.`;
        return within(target)
          ? undefined
          : `${target} is outside your roster, which limits ${tool} to ${limits.join(', ')}.`;
      };
      fences.set(tool, check);
    }
    return check(path);
  }

  const isHidden = (path: string) => isSecret(path) && !revealed.has(path) && !policy.approved(secretRead(path));

  return (tool, call) => {
    /** Rules for `Read` bind every tool that reads, and rules for `Edit` every tool that writes. */
    async function admit(path: string, family: 'Read' | 'Edit'): Promise<string> {
      const refusal = fence(tool, path) ?? fence(family, path);
      if (refusal) throw new Error(`${refusal} Work without it, or say in your report that you need it.`);
      // Changing a secret can show it too: an edit's error quotes lines, and a move gives it a harmless name.
      if (!isHidden(path)) return path;
      const exists = await layer.stat(path);
      if (exists) await policy.ask(secretRead(path), call);
      if (exists || family === 'Edit') revealed.add(path);
      return path;
    }

    return {
      readable: async (path) => admit(await layer.resolve(path), 'Read'),
      async writable(given, options) {
        const path = await layer.resolve(given, options);
        if (GIT_FOLDER.test(path)) throw new Error(`${path} is inside .git, which is never changed.`);
        const scope = scopes.find(({ owns }) => !owns(path));
        if (scope)
          throw new Error(
            `${path} is outside the files that you own (${scope.globs.join(', ') || 'none'}). ` +
              'If the work cannot be done without it, report blocked and name it in `needs`.',
          );
        return admit(path, 'Edit');
      },
      mayShow: (path) => !isHidden(path) && !fence(tool, path) && !fence('Read', path),
      async approve(permission) {
        const rule = refusing(deny, permission);
        if (rule) throw new Error(`The rule ${rule} denies this. Do not try it another way.`);
        const listed = patternsFor(roster, permission.tool);
        if (listed.length && !covers(roster, permission))
          throw new Error(
            `This is outside your roster, which allows only ${listed.map((pattern) => `${permission.tool}(${pattern})`).join(', ')}.`,
          );
        // What cannot be read might hide a denied command, so only the user can pass it.
        const mayHideDenied = permission.opaque && patternsFor(deny, permission.tool).length > 0;
        const wanted = { ...permission, tool: permission.approvedAs ?? permission.tool };
        const changed = permission.askAgain && !policy.approved({ ...wanted, opaque: true });
        if (changed || mayHideDenied || !policy.approved(wanted)) await policy.ask(wanted, call);
      },
    };
  };
}
