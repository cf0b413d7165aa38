import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import type { ReviewComment } from '../../protocol/review';
import type { Run } from '../../run/api';
import type { App } from '../app';
import { proposedUri } from './diffs';
import { saveProposedEdits } from './documents';
import { addressOf, PROPOSED } from './uris';
import type { ReviewWatcher } from './watcher';

const MAX_QUOTE_CHARS = 2000;

interface Draft extends vscode.Comment {
  run: Run;
  stored: ReviewComment;
}

const draftOf = (run: Run, stored: ReviewComment, mode = vscode.CommentMode.Preview): Draft => ({
  run,
  stored,
  mode,
  body: stored.text,
  author: { name: 'You' },
  label: `not sent yet, for ${stored.owner ?? 'the lead agent'}`,
});

/** Comments live in the journal. Threads only show them. */
export function registerComments(app: App, watcher: ReviewWatcher): void {
  const controller = vscode.comments.createCommentController('baton', 'Baton');
  controller.options = { prompt: 'Ask for a change', placeHolder: 'What should change here?' };
  controller.commentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) =>
      uri.scheme === PROPOSED && !addressOf(uri)?.offered ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
  };
  const threads = new Map<string, { run: Run; thread: vscode.CommentThread }>();

  function show(run: Run): void {
    const { comments } = run.state.review;
    for (const [id, shown] of threads) {
      if (shown.run !== run || comments.has(id)) continue;
      shown.thread.dispose();
      threads.delete(id);
    }
    for (const [id, stored] of comments) {
      if (threads.has(id)) continue;
      const range = new vscode.Range(stored.line - 1, 0, stored.endLine - 1, 0);
      const thread = controller.createCommentThread(proposedUri(run, stored.path), range, [draftOf(run, stored)]);
      thread.label = 'Review comment';
      thread.canReply = false;
      thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
      threads.set(id, { run, thread });
    }
  }

  function redraw({ run, stored: { id } }: Draft, mode?: vscode.CommentMode): void {
    const [thread, stored] = [threads.get(id)?.thread, run.state.review.comments.get(id)];
    if (thread && stored) thread.comments = [draftOf(run, stored, mode)];
  }

  app.command('baton.addComment', async ({ thread, text }: vscode.CommentReply) => {
    const address = addressOf(thread.uri);
    if (!address || !text.trim()) return;
    const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
    const document = await vscode.workspace.openTextDocument(thread.uri);
    const lines = document.getText(new vscode.Range(start.with({ character: 0 }), document.lineAt(end.line).range.end));
    const quote = lines.replaceAll('\r\n', '\n').slice(0, MAX_QUOTE_CHARS).toWellFormed();
    const run = await app.run(address.run);
    await run.review.comment({ path: address.path, line: start.line + 1, endLine: end.line + 1, quote, text });
    thread.dispose();
  });
  app.command('baton.editComment', (draft: Draft) => redraw(draft, vscode.CommentMode.Editing));
  app.command('baton.cancelCommentEdit', (draft: Draft) => redraw(draft));
  app.command('baton.saveComment', async (draft: Draft) => {
    const text = typeof draft.body === 'string' ? draft.body : draft.body.value;
    if (text.trim()) await draft.run.review.comment({ ...draft.stored, text });
    else void vscode.window.showWarningMessage('An empty comment is not saved. Delete it instead.');
    redraw(draft);
  });
  app.command('baton.deleteComment', ({ run, stored }: Draft) => run.review.removeComment(stored.id));
  app.command('baton.sendComments', async (from?: vscode.Uri | vscode.CommentThread | object) => {
    const uri = from instanceof vscode.Uri ? from : from && 'uri' in from ? from.uri : undefined;
    const run = await app.run(addressOf(uri)?.run);
    const count = run.state.review.comments.size;
    await saveProposedEdits(run);
    await run.review.sendComments((feedback) => run.rework(feedback));
    vscode.window.setStatusBarMessage(`Sent ${plural(count, 'comment')}.`, 4000);
  });
  app.context.subscriptions.push(controller, watcher.onDidChange(show));
}
