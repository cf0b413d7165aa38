import { posix } from 'node:path';
import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import { isViewed, type Step } from '../../protocol/review';
import type { Run } from '../../run/api';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';
import { icon } from '../icon';
import { earlierVersion } from './diffs';
import { dotted, link, wholeOf, type Part, type Row } from './row';

export type Grouping = 'subTask' | 'folder';

/** Rows have URIs of their own, whose query is the kind of change, so that they get a file's icon and a letter. */
export const ROW_SCHEME = 'baton-change';

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
const YOU = 'you';
const DECIDED = { accepted: icon('check', 'testing.iconPassed'), rejected: icon('close', 'testing.iconFailed') };

export const authorName = (step: Step | undefined): string => step?.subTask ?? step?.agent ?? YOU;

interface Group {
  name: string;
  parts: Part[];
  author?: Step;
}

/** The groups of the tree, in order. A file that two sub-tasks changed is in both, each time with that one's hunks. */
function groupsOf(run: Run, grouping: Grouping, generatedApart = true): Group[] {
  const groups = new Map<string, Group>();
  const generated: Part[] = [];
  const add = (name: string, part: Part, author?: Step) => {
    const group = groups.get(name) ?? { name, parts: [], author };
    groups.set(name, group);
    group.parts.push(part);
  };
  for (const file of run.review.files().values()) {
    if (generatedApart && file.nature === 'generated') generated.push(wholeOf(file));
    else if (grouping === 'folder') add(posix.dirname(file.path), wholeOf(file));
    else for (const [name, { author, hunks }] of hunksByAuthor(file)) add(name, { file, hunks }, author);
  }
  const places = new Map([...run.state.subTasks.keys()].map((id, place) => [id, place]));
  const placeOf = ({ author }: Group): number => places.get(author?.subTask ?? '') ?? places.size;
  const sorted = [...groups.values()].toSorted((a, b) => placeOf(a) - placeOf(b) || a.name.localeCompare(b.name));
  return generated.length ? [...sorted, { name: '', parts: generated }] : sorted;
}

function hunksByAuthor({ hunks }: ReviewFile): Map<string, { author?: Step; hunks: ReviewHunk[] }> {
  const byName = new Map<string, { author?: Step; hunks: ReviewHunk[] }>();
  for (const hunk of hunks) {
    for (const author of hunk.authors.length ? hunk.authors : [undefined]) {
      const own = byName.get(authorName(author)) ?? { author, hunks: [] };
      byName.set(authorName(author), own);
      if (own.hunks.at(-1) !== hunk) own.hunks.push(hunk);
    }
  }
  return byName;
}

/** Each file once, as the tree lists them. */
export const filesInOrder = (run: Run, grouping: Grouping): ReviewFile[] => [
  ...new Set(groupsOf(run, grouping).flatMap(({ parts }) => parts.map(({ file }) => file))),
];

export function fileRows(run: Run, grouping: Grouping, { generatedApart = true } = {}): Row[] {
  const stale = run.review.stale();
  return groupsOf(run, grouping, generatedApart).map(({ name, parts, author }): Row => {
    const id = `${run.state.id}:${grouping}:${name}`;
    const subTask = run.state.subTasks.get(author?.subTask ?? '');
    const isStale = stale.has(subTask?.id ?? '');
    const hunks = parts.flatMap((part) => part.hunks);
    const label =
      name === ''
        ? 'Lock and generated files'
        : name === '.'
          ? 'Top folder'
          : name === YOU && !author?.agent
            ? 'Your edits'
            : name;
    const kind = name === '' ? 'package' : grouping === 'folder' ? 'folder' : author?.agent ? 'hubot' : 'edit';
    const item: Row['item'] = {
      id,
      label,
      description: dotted(isStale && 'stale', decisionWords(hunks), plural(parts.length, 'file'), subTask?.specialist),
      tooltip: subTask?.report?.summary ?? subTask?.description,
      iconPath: isStale ? icon('history', 'list.warningForeground') : icon(kind),
      collapsibleState: name === '' ? Collapsed : Expanded,
      contextValue: contextOf('group', hunks, author?.agent && 'authored'),
    };
    const unfold = () => parts.map((part) => fileRow(run, id, part, grouping === 'folder' && name !== ''));
    return { item, unfold, run: run.state.id, subTask: subTask?.id, attempt: author?.attempt, parts };
  });
}

function decisionWords(hunks: ReviewHunk[]): string {
  const words = (['accepted', 'rejected'] as const).map((decision) => {
    const count = hunks.filter((hunk) => hunk.decision === decision).length;
    return count > 0 && (count === hunks.length ? decision : `${count} ${decision}`);
  });
  return dotted(...words);
}

/** Names what the row's menus may offer. */
const contextOf = (kind: string, hunks: ReviewHunk[], ...more: (string | false | undefined)[]): string =>
  [
    kind,
    hunks.some(({ decision }) => decision !== 'accepted') && 'acceptable',
    hunks.some(({ decision }) => decision !== 'rejected') && 'rejectable',
    hunks.some(({ decision }) => decision) && 'decided',
    ...more,
  ]
    .filter(Boolean)
    .join(' ');

function lineCounts(hunks: ReviewHunk[]): string {
  const added = hunks.reduce((sum, { newStart, newEnd }) => sum + newEnd - newStart, 0);
  const removed = hunks.reduce((sum, { start, end }) => sum + end - start, 0);
  return [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(' ');
}

function fileRow(run: Run, parent: string, part: Part, isInFolder: boolean): Row {
  const { file, hunks } = part;
  const { path, kind, from, nature } = file;
  const id = `${parent}:${path}`;
  const folder = posix.dirname(path);
  const hasNews = earlierVersion(run, file) !== undefined;
  const viewed = isViewed(run.state.review, path);
  const description = dotted(
    decisionWords(hunks),
    hasNews && 'changed since review',
    nature === 'sensitive' && 'sensitive',
    lineCounts(hunks),
    !isInFolder && folder !== '.' && folder,
    from !== undefined && `from ${from}`,
  );
  const warning =
    nature === 'sensitive' ? '\nThis file decides what agents, the editor or CI run. Read it before you apply.' : '';
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  const offered = file.decision === 'rejected' || undefined;
  const line = hunks.length < file.hunks.length ? (hunks[0]?.line ?? 0) + 1 : undefined;
  const item: Row['item'] = {
    id,
    label: posix.basename(path),
    description,
    tooltip: `${path} (${kind})${warning}`,
    accessibilityInformation: { label: `${path}, ${kind}, ${description}` },
    resourceUri: vscode.Uri.from({ scheme: ROW_SCHEME, path: `/${path}`, query: offered ? 'rejected' : kind }),
    iconPath: nature === 'sensitive' ? icon('shield', 'list.warningForeground') : vscode.ThemeIcon.File,
    checkboxState: { state: viewed ? Checked : Unchecked, tooltip: 'Viewed' },
    collapsibleState: file.hunks.length > 1 ? Collapsed : None,
    contextValue: contextOf('file', hunks, hasNews && 'changed', hunks[0]?.authors[0]?.agent && 'authored'),
    command: link('baton.openChange', { run: run.state.id, path, line }),
  };
  const { subTask, attempt, call } = hunks[0]?.authors[0] ?? {};
  const unfold = () => hunks.map((hunk) => hunkRow(run, id, file, hunk));
  return { item, unfold, run: run.state.id, subTask, attempt, call, parts: [part] };
}

export function hunkTitle({ from, kind }: ReviewFile, hunk: ReviewHunk): string {
  if (hunk.kind === 'rename') return `Renamed from ${from}`;
  if (hunk.kind === 'mode') return 'Executable bit changed';
  if (hunk.kind === 'whole') return kind === 'added' ? 'New file' : kind === 'deleted' ? 'Deleted file' : 'Whole file';
  return hunk.lineCount > 1 ? `Lines ${hunk.line + 1}–${hunk.line + hunk.lineCount}` : `Line ${hunk.line + 1}`;
}

function hunkRow(run: Run, parent: string, file: ReviewFile, hunk: ReviewHunk): Row {
  const { subTask, attempt, call } = hunk.authors[0] ?? {};
  const offered = hunk.decision === 'rejected' || undefined;
  const line = (offered ? hunk.newStart : hunk.line) + 1;
  const item: Row['item'] = {
    id: `${parent}:${hunk.key}`,
    label: hunkTitle(file, hunk),
    description: dotted(hunk.decision, lineCounts([hunk]), hunk.authors.map(authorName).join(', ')),
    iconPath: hunk.decision ? DECIDED[hunk.decision] : icon('circle-outline'),
    contextValue: contextOf('hunk', [hunk], attempt && 'authored'),
    command: link('baton.openChange', { run: run.state.id, path: file.path, line, offered }),
  };
  return { item, run: run.state.id, subTask, attempt, call, parts: [{ file, hunks: [hunk] }] };
}
