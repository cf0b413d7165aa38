/** Marks each hunk in a diff with its author and decision. Its hover has the actions, as code lenses are off in diffs. */
import * as vscode from 'vscode';
import type { Decision } from '../../protocol/review-files';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';
import type { App } from '../app';
import { spanIn } from './cursor';
import type { HunkLink } from './decisions';
import { authorName, hunkTitle } from './file-rows';
import { dotted } from './row';
import { addressOf, PROPOSED } from './uris';
import type { ReviewWatcher } from './watcher';

const MARKS = { accepted: '✓ accepted', rejected: '✕ rejected' };
const COLORS = { accepted: 'testing.iconPassed', rejected: 'testing.iconFailed', open: 'descriptionForeground' };

function hoverOf(run: string, file: ReviewFile, hunk: ReviewHunk): vscode.MarkdownString {
  const hover = new vscode.MarkdownString();
  hover.isTrusted = { enabledCommands: ['baton.decideHunk', 'baton.showRun'] };
  const addLink = (label: string, command: string, argument: object): void => {
    const query = encodeURIComponent(JSON.stringify([argument]))
      .replaceAll('(', '%28')
      .replaceAll(')', '%29');
    hover.appendMarkdown('[').appendText(label).appendMarkdown(`](command:${command}?${query})`);
  };
  const actions: [string, Decision | undefined][] = [
    ['Accept', 'accepted'],
    ['Reject', 'rejected'],
    ['Reset', undefined],
  ];
  for (const [label, decision] of actions.filter((action) => action[1] !== hunk.decision)) {
    addLink(label, 'baton.decideHunk', { run, path: file.path, key: hunk.key, decision } satisfies HunkLink);
    hover.appendText(' · ');
  }
  hover.appendText(`${hunkTitle(file, hunk)}, by `);
  for (const [place, author] of hunk.authors.entries()) {
    const { subTask, attempt, agent, call } = author;
    if (place) hover.appendText(', ');
    if (attempt)
      addLink(subTask ? `${subTask} (${agent})` : authorName(author), 'baton.showRun', { run, subTask, attempt, call });
    else hover.appendText(authorName(author));
  }
  return hover;
}

export function registerHunkMarks(app: App, watcher: ReviewWatcher): void {
  const type = vscode.window.createTextEditorDecorationType({ after: { margin: '0 0 0 2em', fontStyle: 'italic' } });

  function hunksIn({ uri, isDirty, lineCount }: vscode.TextDocument) {
    const address = uri.scheme === PROPOSED && !isDirty ? addressOf(uri) : undefined;
    const file = address && app.runs.get(address.run)?.review.files().get(address.path);
    if (!address || !file) return [];
    return file.hunks.map((hunk) => {
      const [first, after] = spanIn(address, hunk);
      return { run: address.run, file, hunk, first: Math.min(first, lineCount - 1), after };
    });
  }

  function mark(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme !== PROPOSED) continue;
      const marks = hunksIn(editor.document).map(({ file, hunk, first }) => {
        const { end } = editor.document.lineAt(first).range;
        const what = hunk.isBlank
          ? 'whitespace only'
          : (hunk.kind === 'rename' || hunk.kind === 'mode') && hunkTitle(file, hunk);
        const contentText = dotted(
          hunk.decision && MARKS[hunk.decision],
          what,
          hunk.authors.map(authorName).join(', '),
        );
        const color = new vscode.ThemeColor(COLORS[hunk.decision ?? 'open']);
        return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color } } };
      });
      editor.setDecorations(type, marks);
    }
  }

  function provideHover(document: vscode.TextDocument, { line }: vscode.Position): vscode.Hover | undefined {
    const here = hunksIn(document).filter(
      ({ hunk, first, after }) => line === first || (hunk.kind === 'lines' && line > first && line < after),
    );
    return here.length ? new vscode.Hover(here.map(({ run, file, hunk }) => hoverOf(run, file, hunk))) : undefined;
  }

  app.context.subscriptions.push(
    type,
    watcher.onDidChange(mark),
    vscode.languages.registerHoverProvider({ scheme: PROPOSED }, { provideHover }),
    vscode.window.onDidChangeVisibleTextEditors(mark),
    vscode.window.onDidChangeActiveTextEditor(mark),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === PROPOSED && mark()),
  );
}
