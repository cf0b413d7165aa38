import type * as vscode from 'vscode';

export function throttled(work: () => void, ms: number): vscode.Disposable & { schedule(): void } {
  let timer: NodeJS.Timeout | undefined;
  function fire(): void {
    timer = undefined;
    work();
  }
  return { schedule: () => void (timer ??= setTimeout(fire, ms)), dispose: () => clearTimeout(timer) };
}
