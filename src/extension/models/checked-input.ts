import * as vscode from 'vscode';
import { messageOf } from '../../protocol/format';
import { plainText } from '../app';

interface CheckedInput<Result> extends Pick<
  vscode.InputBoxOptions,
  'title' | 'prompt' | 'placeHolder' | 'value' | 'password'
> {
  /** Runs on Enter. If it throws, the box stays open and shows why. */
  check(value: string, signal: AbortSignal): Promise<Result>;
}

/** An input box whose answer takes a request to check. It resolves to nothing if the user leaves. */
export function checkedInput<Result>({
  check,
  placeHolder,
  ...options
}: CheckedInput<Result>): Promise<Result | undefined> {
  // It stays open while the user fetches a key from a browser.
  const box = Object.assign(vscode.window.createInputBox(), options, {
    placeholder: placeHolder,
    ignoreFocusOut: true,
  });
  const left = new AbortController();
  return new Promise<Result | undefined>((resolve) => {
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidHide(() => {
      left.abort();
      resolve(undefined);
    });
    box.onDidAccept(async () => {
      if (box.busy) return;
      box.busy = true;
      box.validationMessage = undefined;
      try {
        resolve(await check(box.value.trim(), left.signal));
      } catch (error) {
        box.validationMessage = plainText(messageOf(error));
      }
      box.busy = false;
    });
    box.show();
  }).finally(() => box.dispose());
}
