import path from 'node:path';
import type { Agent, Problem } from '../roster/definitions';
import type { Roster } from '../roster/load';
import { contains } from '../staging/workspace';

/** What `baton agents` prints, and its exit code. `unavailable` gives causes by agent name. */
export function agentsCommand(
  { definitions, problems }: Roster,
  options: { json?: boolean; cwd: string; unavailable?: ReadonlyMap<string, string> },
): { output: string; exitCode: number } {
  const shown = (file: string) =>
    contains(options.cwd, file) ? path.relative(options.cwd, file).replaceAll(path.sep, '/') : file;
  const summary = ({ name, description, tools, model, source }: Agent) => ({
    name,
    description,
    tools,
    model: model ?? 'inherit',
    source: source.file ? shown(source.file) : 'built-in',
    unavailable: options.unavailable?.get(name),
  });
  const located = ({ file, line, severity, message }: Problem) => ({ file: shown(file), line, severity, message });

  const listing = { agents: definitions.agents.map(summary), problems: problems.map(located) };
  const exitCode = problems.some(({ stopsRun }) => stopsRun) ? 2 : 0;
  if (options.json) return { output: `${JSON.stringify(listing, undefined, 2)}\n`, exitCode };

  const blocks = [
    ...listing.agents.map(({ name, description, tools, model, source, unavailable }) => [
      `${name} (${source}, model: ${model})`,
      `  ${description}`,
      `  Tools: ${tools.join(', ') || 'none'}`,
      ...(unavailable ? [`  Unavailable: ${unavailable}`] : []),
    ]),
    listing.problems.map(({ file, line, severity, message }) => `${file}:${line}: ${severity}: ${message}`),
  ];
  // A file's text must not reach the terminal as control codes.
  const printed = blocks.map((lines) => lines.map((line) => `${line.replaceAll(/\p{Cc}+/gu, ' ')}\n`).join(''));
  return { output: printed.filter(Boolean).join('\n'), exitCode };
}
