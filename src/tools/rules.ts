/** Rules, as rosters, deny lists and approvals write them: `Read`, `Bash(npm test *)`, `mcp__server__*`. */
import picomatch from 'picomatch';
import { isWithin } from '../protocol/paths';
import { fits as fitsWildcards } from '../roster/names';
import type { Permission } from './tool';

const PATH_TOOLS = new Set(['Read', 'Glob', 'Grep', 'Diff', 'Edit', 'Write', 'Move', 'Delete', 'Replace']);
const RULE = /^([\w.*-]+)(?:\(([^]+)\))?$/;

export const takesPaths = (tool: string): boolean => PATH_TOOLS.has(tool);

export function checkRule(rule: string): void {
  if (!RULE.test(rule))
    throw new Error(`"${rule}" is not a rule. Write a tool's name, with an optional pattern: Bash(npm test *).`);
}

/** A pattern covers the path that it spells, even with brackets in it, and everything in a folder that it names. */
export function pathMatcher(
  patterns: readonly string[],
  options: { nocase?: boolean } = {},
): (path: string) => boolean {
  const plain = patterns.map((pattern) => pattern.replace(/^\.\/|\/$/g, '')).filter(Boolean);
  if (plain.includes('.')) return () => true;
  const compile = (globs: string[]) =>
    picomatch(
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true, ...options },
    );
  const included = compile(plain.filter((glob) => !glob.startsWith('!')));
  const excluded = compile(plain.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)));
  return (path) => (plain.some((name) => isWithin(name, path)) || included(path)) && !excluded(path);
}

function fits(tool: string, pattern: string, part: string): boolean {
  if (takesPaths(tool)) return pathMatcher([pattern])(part);
  // `npm test *`, or `npm test:*` as other tools write it, also covers the command with no arguments.
  const command = /^(.*)[ :]\*$/s.exec(pattern)?.[1];
  return (
    fitsWildcards(pattern, part) ||
    (command !== undefined && [command, `${command} *`].some((form) => fitsWildcards(form, part)))
  );
}

/** The patterns of the rules that name `tool`. Undefined stands for a rule with none, which covers every call. */
export function patternsFor(rules: readonly string[], tool: string): (string | undefined)[] {
  return rules.flatMap((rule) => {
    const [, name, pattern] = RULE.exec(rule) ?? [];
    if (name === undefined) return [];
    const namesServer = name.startsWith('mcp__') && tool.startsWith(`${name}__`);
    return namesServer || fitsWildcards(name, tool) ? [pattern] : [];
  });
}

export function covers(rules: readonly string[], { tool, parts, opaque }: Permission): boolean {
  const patterns = patternsFor(rules, tool);
  if (patterns.includes(undefined)) return true;
  return (
    !opaque && parts.length > 0 && parts.every((part) => patterns.some((pattern) => fits(tool, pattern ?? '', part)))
  );
}

/** The first rule that refuses the call. */
export function refusing(rules: readonly string[], permission: Permission): string | undefined {
  const { tool, approvedAs = tool, subject, parts, hidden = [] } = permission;
  const refuses = (pattern?: string) =>
    pattern === undefined || [subject, ...parts, ...hidden].some((part) => fits(tool, pattern, part));
  return rules.find((rule) => [tool, approvedAs].some((name) => patternsFor([rule], name).some(refuses)));
}

/** The rules that would cover this call and its like. */
export function rulesFor(permission: Permission): string[] {
  const { tool, parts, patterns = parts, opaque } = permission;
  if (opaque) return [];
  return patterns.length ? [...new Set(patterns)].map((pattern) => `${tool}(${pattern})`) : [tool];
}
