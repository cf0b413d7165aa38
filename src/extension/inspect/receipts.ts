import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { signReceipt } from '../../inspect/receipt';
import { storedJournal, verifyReceipt, type VerifyOptions } from '../../inspect/verify';
import type { Run } from '../../run/api';
import { batonHome } from '../../run/home';
import type { App } from '../app';

const filters = { Receipts: ['json'] };

const startingFolder = (): vscode.Uri => vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());

export async function saveReceipt(run: Run): Promise<void> {
  const { text, signer } = await signReceipt(run, batonHome());
  const defaultUri = vscode.Uri.joinPath(startingFolder(), `${run.state.id}.receipt.json`);
  const file = await vscode.window.showSaveDialog({ title: 'Save the Receipt', defaultUri, filters });
  if (!file) return;
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  void vscode.window
    .showInformationMessage(
      "The receipt is signed. Others verify it against your key's fingerprint.",
      'Copy Fingerprint',
    )
    .then((copy) => copy && vscode.env.clipboard.writeText(signer));
}

export async function checkReceipt(app: App): Promise<void> {
  const [file] =
    (await vscode.window.showOpenDialog({ title: 'Verify a Receipt', defaultUri: startingFolder(), filters })) ?? [];
  if (!file) return;
  const bytes = await vscode.workspace.fs.readFile(file);
  const options: VerifyOptions = {
    home: batonHome(),
    journalOf: async (run) =>
      vscode.workspace.workspaceFolders?.length ? storedJournal(await app.engine(), run) : undefined,
  };
  let result = await verifyReceipt(bytes, options);
  if (result.verdict === 'stranger') {
    const signer = await vscode.window.showInputBox({
      title: "The Signer's Fingerprint",
      prompt: result.findings.join(' '),
      ignoreFocusOut: true,
    });
    if (!signer) return;
    result = await verifyReceipt(bytes, { ...options, signer });
  }
  const [verdict = '', ...findings] = result.findings;
  const dialog = { modal: true, detail: findings.join('\n') };
  if (result.verdict === 'valid') void vscode.window.showInformationMessage(verdict, dialog);
  else void vscode.window.showErrorMessage(verdict, dialog);
}
