import * as vscode from 'vscode';
import { batonHome } from '../../run/home';

const AGENTS_FILE = '{agents,Agents,AGENTS}.{yaml,yml,YAML,YML}';
export const WORKSPACE_DEFINITIONS = [`**/.baton/${AGENTS_FILE}`, '**/.{claude,github}/agents/**/*.md'];
export const PERSONAL_DEFINITIONS = AGENTS_FILE;

/** Whole folders are watched, because deleting one reports only the folder. */
const WORKSPACE_INPUTS = [
  '**/.{baton,claude,github,agents}',
  '**/.baton/**',
  '**/.{claude,github,agents}/{agents,skills}',
  '**/.{claude,github,agents}/{agents,skills}/**',
  '**/{.mcp.json,mcp.json}',
];

/** Watches what the roster is read from. */
export const createWatchers = (): vscode.FileSystemWatcher[] =>
  [...WORKSPACE_INPUTS, new vscode.RelativePattern(vscode.Uri.file(batonHome()), PERSONAL_DEFINITIONS)].map((pattern) =>
    vscode.workspace.createFileSystemWatcher(pattern),
  );
