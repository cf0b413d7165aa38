/** Splits bash source into simple commands. It reads a plain subset exactly, and owns up to everything else. */

export interface Word {
  source: string;
  /** With quotes and escapes removed. */
  value: string;
  /** Bash would expand it, so `value` is not what the program gets. */
  expands: boolean;
}

export interface SimpleCommand {
  words: Word[];
  redirects: { operator: string; target: Word }[];
}

export interface Script {
  /** Those inside substitutions too. */
  commands: SimpleCommand[];
  /** False once something outside the subset was met. `commands` is then a best effort. */
  exact: boolean;
}

const MAX_NESTING = 32;
const BLANK = /(?:[ \t]|\\\n)+/y;
const COMMENT = /#[^\n]*/y;
const SEPARATOR = /&&|\|\||\|&|[;&|\n]/y;
const REDIRECT = /&>>?|\d*(?:<<<|<<-?|<[&>]|>[&>|]|[<>](?!\())/y;
const SUBSTITUTION = /[$<>]\(/y;
const VARIABLE = /\$(?:[A-Za-z_]\w*|[\d?$!#@*]|\{[A-Za-z_]\w*\})/y;
const WORD_END = /[ \t\n;&|()<>]/;

export function scanScript(source: string, depth = 0): Script {
  const script: Script = { commands: [], exact: !source.includes('\0') && !source.endsWith('\\') };
  const documents: Word[] = [];
  let at = 0;

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const match = pattern.exec(source)?.[0];
    at += match?.length ?? 0;
    return match;
  }

  /** The text up to `end`, which is consumed too. */
  function until(end: string): string {
    const found = source.indexOf(end, at);
    if (found < 0) script.exact = false;
    const text = source.slice(at, found < 0 ? undefined : found);
    at += text.length + end.length;
    return text;
  }

  function list(nesting: number): void {
    if (nesting > MAX_NESTING) at = source.length;
    let command: SimpleCommand = { words: [], redirects: [] };
    const finish = () => {
      if (command.words.length || command.redirects.length) script.commands.push(command);
      command = { words: [], redirects: [] };
    };
    while (at < source.length) {
      if (take(BLANK) ?? take(COMMENT)) continue;
      const operator = take(REDIRECT);
      if (operator) {
        take(BLANK);
        const target = word(nesting);
        if (!target.source) script.exact = false;
        if (/^\d*<<-?$/.test(operator)) documents.push(target);
        else command.redirects.push({ operator, target });
      } else if (take(SEPARATOR)) {
        finish();
        if (source[at - 1] === '\n') skipDocuments(nesting);
      } else if (take(/\(/y)) {
        // After a word it makes a function, an array or a pattern; doubled, it is arithmetic.
        if (command.words.length || source[at] === '(') script.exact = false;
        finish();
        list(nesting + 1);
      } else if (take(/\)/y)) {
        finish();
        if (nesting > depth) return;
        script.exact = false;
      } else command.words.push(word(nesting));
    }
    finish();
    if (nesting > depth || nesting > MAX_NESTING || documents.length) script.exact = false;
  }

  /** A here-document is often a program, so it is never exact. */
  function skipDocuments(nesting: number): void {
    for (const delimiter of documents.splice(0)) {
      script.exact = false;
      while (at < source.length) {
        const line = until('\n');
        if (line.trim() === delimiter.value) break;
        const start = delimiter.source === delimiter.value ? line.search(/\$\(|`/) : -1;
        if (start >= 0) nested(line.slice(start), nesting);
      }
    }
  }

  function nested(text: string, nesting: number): void {
    script.exact = false;
    for (const command of scanScript(text, nesting + 1).commands) script.commands.push(command);
  }

  function word(nesting: number): Word {
    const start = at;
    let value = '';
    let expands = false;
    let quoted = false;
    while (at < source.length) {
      const from = at;
      if (expansion(nesting, quoted)) {
        expands = true;
        value += source.slice(from, at);
        continue;
      }
      const char = source.charAt(at);
      if (!quoted && WORD_END.test(char)) break;
      at++;
      if (char === '"') quoted = !quoted;
      else if (char === "'" && !quoted) value += until("'");
      else if (char === '\\' && at < source.length && (!quoted || /["\\$`\n]/.test(source.charAt(at)))) {
        value += source.charAt(at++).replace('\n', '');
      } else {
        expands ||= !quoted && /[*?[{~]/.test(char);
        value += char;
      }
    }
    if (quoted) script.exact = false;
    return { source: source.slice(start, at), value, expands };
  }

  function expansion(nesting: number, quoted: boolean): boolean {
    if (take(VARIABLE)) return true;
    if (take(/`/y)) nested(until('`'), nesting);
    else if ((!quoted || source[at] === '$') && take(SUBSTITUTION)) list(nesting + 1);
    else if (!quoted && take(/\$'/y)) take(/(?:[^'\\]|\\[^])*'?/y);
    // Any other `$` that bash gives a meaning, also across a continued line.
    else if (!take(quoted ? /\$(?=[{[-]|\\\n)/y : /\$(?=[{["-]|\\\n)/y)) return false;
    script.exact = false;
    return true;
  }

  list(depth);
  return script;
}
