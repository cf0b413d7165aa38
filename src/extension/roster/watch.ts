import * as vscode from 'vscode';
import { batonHome } from '../../run/home';

export const WORKSPACE_DEFINITIONS = ['**/.baton/agents.{yaml,yml}', '**/.{claude,github}/agents/**/*.md'];
export const PERSONAL_DEFINITIONS = 'agents.{yaml,yml}';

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
