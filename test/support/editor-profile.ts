/** A scratch workspace, home and editor profile, with the packaged extension installed in it. */
import { cpSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { getEditor, installExtension, settingsFile, type EditorProgram } from '../../.scripts/editors';
import { packageExtension } from '../../.scripts/programs';
import { removeFolder, scratchFolder, temporaryFolder, writeFiles, type Files } from './files';

export const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', className: 'hc-light' },
};
export type Theme = keyof typeof THEMES;

export interface ProfileOptions {
  /** A folder to copy into the workspace. */
  from?: string;
  /** Files to write in the workspace, by relative path. */
  files?: Files;
  settings?: Record<string, unknown>;
  theme?: Theme;
  /** Such as a scripted server's `env`. The developer's own keys and endpoints never reach the editor. */
  env?: Record<string, string>;
}

const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.activityBar.iconClickBehavior': 'focus',
  'workbench.enableExperiments': false,
  // A webview takes the focus back a moment after a picker closes, which would close the next one.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'chat.disableAIFeatures': true,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'extensions.ignoreRecommendations': true,
  'extensions.autoCheckUpdates': false,
  'files.autoSave': 'off',
  'files.simpleDialog.enable': true,
  'git.openRepositoryInParentFolders': 'never',
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'remote.autoForwardPorts': false,
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
};

const PERSONAL = /^(ANTHROPIC|OPENAI|CLAUDE|AWS|AZURE|GOOGLE|OTEL|BATON|VSCODE|ELECTRON|CODE_SERVER|XDG_\w+_HOME)/;

let installation: Promise<{ program: EditorProgram; extensions: string }> | undefined;

/** Packages and installs once a process. `BATON_VSIX` names a package that is built already. */
async function install() {
  const program = await getEditor();
  const folder = scratchFolder('editor');
  installExtension(program, process.env['BATON_VSIX'] ?? packageExtension(), folder);
  return { program, extensions: join(folder, 'extensions') };
}

export type Profile = Awaited<ReturnType<typeof createProfile>>;

export async function createProfile(options: ProfileOptions) {
  const { program, extensions } = await (installation ??= install());
  const folder = temporaryFolder('editor');
  const workspace = join(folder, 'workspace');
  const userHome = join(folder, 'user');
  for (const path of [workspace, userHome]) mkdirSync(path);
  cpSync(extensions, join(folder, 'extensions'), { recursive: true });
  if (options.from) cpSync(options.from, workspace, { recursive: true });
  writeFiles(workspace, options.files ?? {});

  const settings = { ...QUIET, 'workbench.colorTheme': THEMES[options.theme ?? 'dark'].name };
  const configure = (changes: Record<string, unknown> = {}) => {
    const text = JSON.stringify(Object.assign(settings, changes), null, 2);
    writeFiles(folder, { [relative(folder, settingsFile(folder))]: text });
    // code-server watches only the remote machine's settings, and reads machine-scoped ones nowhere else.
    if (program.kind === 'code-server') writeFiles(folder, { 'data/Machine/settings.json': text });
  };
  configure(options.settings);

  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !PERSONAL.test(name))),
    HOME: userHome,
    USERPROFILE: userHome,
    BATON_HOME: join(folder, 'baton'),
    ...options.env,
  };
  return { program, folder, workspace, env, configure, remove: () => removeFolder(folder) };
}
