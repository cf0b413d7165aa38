/** The workspace's files, as the composer names them. */
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { sep } from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../../protocol/input';
import { mentionsIn } from '../../protocol/attachments';
import { absolutePath, type Root } from '../../staging/workspace';
import { editorWorkspace } from '../review/workspace';
import { findRipgrep } from '../ripgrep';

const FRESH_MS = 10_000;
let listing: { at: number; paths: Promise<string[]> } | undefined;

/** Every file that is not ignored. One listing serves a burst of keystrokes. */
export function listFiles(): Promise<string[]> {
  if (!listing || Date.now() - listing.at > FRESH_MS) {
    const { roots } = editorWorkspace();
    const lists = roots.map((root) => filesIn(root, roots.length > 1 ? `${root.name}/` : ''));
    listing = { at: Date.now(), paths: Promise.all(lists).then((paths) => paths.flat()) };
  }
  return listing.paths;
}

function filesIn(root: Root, prefix: string): Promise<string[]> {
  const args = ['--no-config', '--files', '--hidden', '--no-require-git', '--null', '--glob=!.git'];
  return new Promise((resolve) => {
    // ripgrep fails on an empty or unreadable folder. What it did list is still worth offering.
    execFile(findRipgrep(vscode.env.appRoot), args, { cwd: root.path, maxBuffer: 2 ** 27 }, (_error, stdout) => {
      const paths = stdout.split('\0').slice(0, -1);
      resolve(paths.map((path) => prefix + path.replaceAll(sep, '/')));
    });
  });
}

/** The files that a text mentions. Anything else after an `@`, such as a package or a person, stays text. */
export function mentionedFiles(text: string): Attachment[] {
  const workspace = editorWorkspace();
  const isFile = (mention: string) => {
    try {
      return statSync(absolutePath(workspace, mention.replace(/:\d+(-\d+)?$/, ''))).isFile();
    } catch {
      return false;
    }
  };
  return mentionsIn(text)
    .filter(isFile)
    .map((path) => ({ kind: 'file', path }));
}
