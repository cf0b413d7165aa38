import { posix } from 'node:path';
import { scanScript, type SimpleCommand, type Word } from './scan';

/** A command as rules see it. */
export interface ParsedCommand {
  /** Each program that it runs, with its arguments, and each file that it redirects to or from (`> out.txt`). */
  parts: string[];
  /** What the parts come to without wrappers, folders and variables (`rm x` for `sudo /bin/rm x`), for deny rules. */
  hidden: string[];
  /** It may do more than its parts say. */
  opaque: boolean;
  /** Patterns that cover it and its close variants. */
  patterns: string[];
  /** Its arguments and redirection targets, any of which may name a file: `.env` for `--env-file=.env` or `HEAD:.env`. */
  words: string[];
  /** The words that name a program, or the script that an interpreter is given. */
  programs: string[];
}

const names = (list: string) => new Set(list.split(' '));
const KEYWORDS = names('! [[ { } case coproc do done elif else esac fi for function if select then until while');
/** These run their arguments as code, or can be made to through an array subscript. */
const EVALUATORS = names('alias declare eval let local mapfile read readarray readonly trap typeset unset');
const SHELLS = names('bash dash fish ksh sh zsh');
const INTERPRETER = /^(\.|source|(ba|da|k|z)?sh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
const WRAPPERS = names('builtin command doas env exec nice nohup setsid stdbuf sudo time timeout watch xargs');
/** Their first argument says what they do, so a pattern keeps it. */
const WITH_VERBS = names(
  'bun bundle cargo composer deno docker dotnet gh git go gradle gradlew make mvn mvnw npm npx pip pip3 pnpm poetry uv yarn',
);
/** They do little but look, whatever their arguments. */
const PLAIN = names('cat cd cut diff echo eslint grep head jest ls mkdir mocha pytest tail tsc vitest wc which');
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const MAX_WRAPPED_WORDS = 12;

/** `roots` are the workspace's folders: a `cd` that stays in them needs no rule of its own. */
export function parseCommand(source: string, roots: readonly string[] = [], depth = 0): ParsedCommand {
  const { commands, exact } = scanScript(source, depth);
  const parsed: ParsedCommand = { parts: [], hidden: [], opaque: !exact, patterns: [], words: [], programs: [] };
  const addPart = (part: string, pattern = part) => {
    parsed.parts.push(part);
    parsed.patterns.push(pattern);
  };

  function addProgram(words: Word[]): void {
    const call = dropWhile(words, (word) => ASSIGNMENT.test(word.source) || KEYWORDS.has(word.source));
    addPart(spell(words), call.length === words.length ? patternFor(words) : undefined);
    if (words.slice(0, words.length - call.length).some((word) => KEYWORDS.has(word.source))) parsed.opaque = true;
    const [program, ...rest] = call;
    if (!program) return;
    const name = programName(program);
    if ((program.expands && program.source !== '[') || EVALUATORS.has(name)) parsed.opaque = true;
    if (['printf', 'test', '[', 'wait'].includes(name) && rest.some(({ value }) => /^-[vp]/.test(value))) {
      parsed.opaque = true;
    }
    // A wrapper's own options are not known here, so any of its first words may be the program.
    const starts = WRAPPERS.has(name) ? Math.min(call.length, MAX_WRAPPED_WORDS) : 1;
    for (let start = 0; start < starts; start++) addHidden(call.slice(start));
    addSideEffects(name, rest);
  }

  function addHidden([program, ...rest]: Word[]): void {
    if (!program) return;
    const name = programName(program);
    parsed.hidden.push([name, ...rest.map(({ value }) => value)].join(' '));
    const script = INTERPRETER.test(name) && rest.find(({ value }) => !value.startsWith('-') && value !== 'run');
    parsed.programs.push(program.value, ...(script ? [script.value] : []));
    if (name === 'git') parsed.hidden.push(`git ${spell(withoutGitOptions(rest))}`);
    const inline = SHELLS.has(name) ? rest.findIndex(({ value }) => /^-[a-z]*c[a-z]*$/.test(value)) : -1;
    if (inline < 0 && name !== 'eval') return;
    const code = rest.slice(inline + 1).map(({ value }) => value);
    parsed.opaque = true;
    if (depth < 2) parsed.hidden = parsed.hidden.concat(parseCommand(code.join(' '), roots, depth + 1).hidden);
  }

  /** Options that make a program which reads into one which writes, or runs another. */
  function addSideEffects(name: string, rest: Word[]): void {
    const option = SIDE_EFFECTS.get(name);
    const index = option ? rest.findIndex(({ value }) => option.test(value)) : -1;
    // A variable or braces could spell such an option.
    if (index >= 0 || (option && rest.some(({ expands, value }) => expands && /^\$|^-.*\$|\{.*,/.test(value)))) {
      parsed.opaque = true;
    }
    if (index >= 0) addHidden(rest.slice(index + 1));
  }

  for (const command of commands) {
    const { words, redirects } = command;
    if (words.length && !(commands.length > 1 && staysInside(command, roots))) addProgram(words);
    for (const { operator, target } of redirects) {
      if (operator.endsWith('<<<') || target.source === '/dev/null') continue;
      if (operator.endsWith('&') && /^(\d+|-)$/.test(target.source)) continue;
      addPart(`${operator.includes('>') ? '>' : '<'} ${spell([target])}`);
    }
    for (const { value } of words) parsed.words.push(value.replace(/^.*[=:]/s, ''));
    for (const { target } of redirects) parsed.words.push(target.value);
  }
  if (!parsed.parts.length) addPart(source.trim());
  for (const key of ['parts', 'hidden', 'patterns', 'words'] as const) parsed[key] = [...new Set(parsed[key])];
  return parsed;
}

const SIDE_EFFECTS = new Map([
  ['find', /^-(exec|execdir|ok|okdir|delete|fls|fprint.*)$/],
  ['git', /^(--(output|ext-diff|exec|exec-path|upload-pack|receive-pack|open-files-in-pager)(=|$)|-O)/],
  ['rg', /^--(pre|hostname-bin)(=|$)/],
  ['sort', /^(-[a-zA-Z]*o|--output|--compress-program)/],
]);

const programName = ({ value }: Word): string => posix.basename(value).replace(/\.(exe|cmd)$/i, '');

/** Needless quotes are dropped, so that `npm "test"` is `npm test`. Others stay, so that words cannot be confused. */
const spell = (words: Word[]): string =>
  words.map(({ value, source }) => (/^[\w@%+:,./-]+$/.test(value) ? value : source)).join(' ');

function dropWhile(words: Word[], drop: (word: Word, index: number) => boolean): Word[] {
  const first = words.findIndex((word, index) => !drop(word, index));
  return first < 0 ? [] : words.slice(first);
}

const withoutGitOptions = (words: Word[]): Word[] =>
  dropWhile(words, ({ value }, index) => value.startsWith('-') || /^-[cC]$/.test(words[index - 1]?.value ?? ''));

function staysInside({ words }: SimpleCommand, roots: readonly string[]): boolean {
  const [program, folder] = words;
  if (words.length !== 2 || program?.source !== 'cd' || !folder || folder.expands) return false;
  const path = folder.value;
  if (path.startsWith('-') || path.split(/[\\/]/).includes('..')) return false;
  return !/^([\\/]|\w:)/.test(path) || roots.some((root) => `${path}/`.startsWith(`${root}/`));
}

/** Only what is known to stay the same kind of command gets a wildcard: `npm test *`, but never `rm *` or `node *`. */
function patternFor(words: Word[]): string {
  const [program, verb] = words;
  const name = program ? programName(program) : '';
  const runsNamed = /^(run|run-script|exec|dlx|x|-m)$/.test(verb?.value ?? '');
  const kept = PLAIN.has(name) ? 1 : runsNamed ? 3 : WITH_VERBS.has(name) ? 2 : Infinity;
  const last = words[kept - 1];
  return last && !last.value.startsWith('-') ? `${spell(words.slice(0, kept))} *` : spell(words);
}
