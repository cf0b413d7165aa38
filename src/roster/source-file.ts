import nodePath from 'node:path';
import type { Problem, Source, Span } from './definitions';
import type { Found } from './discover';
import type { Place } from './files';
import { advise } from './names';

export type Path = readonly (string | number)[];

/** A value in a file, or its key, or some text within it. */
export interface Target {
  key?: boolean;
  text?: string;
}

/** A definitions file, and the way to report a problem at a place in it. */
export class SourceFile {
  readonly file: string;
  readonly place: Place;
  readonly format: Found['format'];
  /** Finds the nearest thing to a path that the text holds. The file's parser sets it. */
  locate: (path: Path, key: boolean) => Span = () => [0, 0];
  errors = 0;
  readonly #lineStarts = [0];

  constructor(
    found: Found,
    readonly text: string,
    private readonly problems: Problem[],
  ) {
    ({ file: this.file, place: this.place, format: this.format } = found);
  }

  /** Written for another tool, so what Baton lacks is no fault of the file's. */
  get foreign(): boolean {
    return this.format !== 'yaml';
  }

  /** How other files' problems name it. */
  get label(): string {
    if (this.place.kind === 'user') return 'your personal agents.yaml';
    const from = this.place.boundary.length > 1 ? nodePath.dirname(this.place.folder) : this.place.folder;
    return nodePath.relative(from, this.file).replaceAll(nodePath.sep, '/');
  }

  source(path: Path): Source {
    const kind = this.format === 'claude' || this.format === 'copilot' ? this.format : this.place.kind;
    return { kind, file: this.file, line: this.#line(this.locate(path, true)[0]) };
  }

  report(severity: Problem['severity'], span: Span, message: string, fix?: string): void {
    if (severity === 'error') this.errors++;
    this.problems.push({
      file: this.file,
      line: this.#line(span[0]),
      severity,
      message,
      span,
      ...(severity === 'error' && !this.foreign && { stopsRun: true }),
      ...(fix !== undefined && { fix }),
    });
  }

  span(path: Path, { key = false, text }: Target): Span {
    const [start, end] = this.locate(path, key);
    const within = this.text.slice(start, end);
    for (let at = text ? within.indexOf(text) : -1; text && at >= 0; at = within.indexOf(text, at + 1)) {
      const beside = `${within[at - 1] ?? ''}${within[at + text.length] ?? ''}`;
      if (!/[\w/-]/.test(beside)) return [start + at, start + at + text.length];
    }
    return [start, end];
  }

  #line(offset: number): number {
    // Lines are counted only as far as they are asked for, which in a Markdown agent is its header.
    const starts = this.#lineStarts;
    for (let last = starts.at(-1) ?? 0; last <= offset; starts.push(last)) {
      last = this.text.indexOf('\n', last) + 1 || Infinity;
    }
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }
}

/** A place in a file's data. */
export class Site {
  constructor(
    readonly file: SourceFile,
    readonly path: Path = [],
  ) {}

  at(...path: Path): Site {
    return new Site(this.file, [...this.path, ...path]);
  }

  get source(): Source {
    return this.file.source(this.path);
  }

  error(message: string, target: Target & { fix?: string } = {}): void {
    this.#report('error', message, target);
  }

  warn(message: string, target: Target & { fix?: string } = {}): void {
    this.#report('warning', message, target);
  }

  /** An error in our own format, and a warning in another tool's. */
  fault(message: string, target: Target & { fix?: string } = {}): void {
    this.#report(this.file.foreign ? 'warning' : 'error', message, target);
  }

  unknown(kind: string, name: string, choices: readonly string[]): void {
    const { advice, fix } = advise(name, choices);
    this.fault(`Unknown ${kind} "${name}". ${advice}`, { text: name, fix });
  }

  #report(severity: Problem['severity'], message: string, { fix, ...target }: Target & { fix?: string }): void {
    const span = this.file.span(this.path, target);
    const exact = target.text === undefined || this.file.text.slice(...span) === target.text;
    this.file.report(severity, span, message, exact ? fix : undefined);
  }
}
