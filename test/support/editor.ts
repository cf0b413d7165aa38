/** A real editor with the packaged extension installed, driven as a user would. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { checkout } from '../../.scripts/programs';
import { createProfile, THEMES, type Profile, type ProfileOptions, type Theme } from './editor-profile';
import { openWindow, type EditorWindow, type WindowOptions } from './editor-window';
import { eventually, PATIENCE } from './eventually';

export { eventually };
export type EditorOptions = ProfileOptions & WindowOptions;

export class Editor {
  readonly page: Page;
  /** The path of the open folder. */
  readonly workspace: string;
  /** The editor's environment. A CLI that is given it shares the editor's runs. */
  readonly env: Profile['env'];

  constructor(
    private readonly profile: Profile,
    private readonly window: EditorWindow,
  ) {
    this.page = window.page;
    this.workspace = profile.workspace;
    this.env = profile.env;
    this.page.setDefaultTimeout(PATIENCE);
  }

  /** Baton's, in the activity bar. */
  get icon(): Locator {
    return this.page.locator('.activitybar a.action-label[aria-label^="Baton"]');
  }

  async ready(): Promise<void> {
    await this.icon.waitFor({ timeout: 2 * PATIENCE });
  }

  /** Shows Baton's side bar. */
  async showSideBar(): Promise<void> {
    if (
      !(await this.page
        .locator('.activitybar .checked')
        .filter({ has: this.page.getByLabel(/^Baton/) })
        .count())
    ) {
      await this.icon.click();
    }
  }

  /** Runs a command from the palette by its whole title, such as `Baton: Coordinate task`. */
  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  /** Opens a file of the workspace. */
  async openFile(path: string): Promise<void> {
    const name = path.split('/').at(-1) ?? path;
    await this.quickOpen(path, name);
    await this.page.locator('.tab.active', { hasText: name }).first().waitFor();
  }

  /** Opens a `.code-workspace` file in this window, and waits until the Explorer lists `folder`. */
  async openWorkspace(path: string, folder: string): Promise<void> {
    await this.openFile(path);
    const open = this.page.locator('.editor-instance').getByText('Open Workspace');
    await Promise.all([this.page.waitForEvent('load'), open.click()]);
    await this.ready();
    const row = this.page.locator('.explorer-folders-view').getByRole('treeitem', { name: folder, exact: true });
    // About one time in ten, code-server opens a new workspace with none of its folders. A reload brings them.
    await eventually(async () => {
      await this.page.locator('.activitybar a.action-label[aria-label^="Explorer"]').click();
      await row.waitFor({ timeout: 5000 }).catch(async () => {
        await this.reload();
        throw new Error(`The Explorer does not list ${folder}.`);
      });
    });
  }

  private async quickOpen(text: string, label: string): Promise<void> {
    const timeout = 3000;
    const row = this.quickRows.locator('.label-name').getByText(label, { exact: true }).first();
    // The list is fixed when it opens, so one that opened too early is opened again.
    await eventually(async () => {
      await this.page.keyboard.press('F1');
      await this.quickInput.fill(text, { timeout });
      await row.waitFor({ timeout }).catch(async () => {
        const offered = await this.quickRows.allInnerTexts();
        await this.page.keyboard.press('Escape');
        throw new Error(`"${label}" is not offered. The list holds: ${offered.join('; ')}`);
      });
    });
    await row.click();
  }

  /** The text field of the open input box or quick pick. */
  get quickInput(): Locator {
    return this.page.locator('.quick-input-widget .quick-input-box input');
  }

  get quickRows(): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row');
  }

  /** Chooses an item of the open quick pick. */
  async pick(label: string | RegExp): Promise<void> {
    await this.quickRows.filter({ hasText: label }).first().click();
  }

  /** Waits for the input box that shows `prompt`, and answers it. */
  async answer(prompt: string | RegExp, text: string): Promise<void> {
    const widget = this.page.locator('.quick-input-widget');
    await widget.getByText(prompt).or(widget.getByPlaceholder(prompt)).filter({ visible: true }).first().waitFor();
    await this.quickInput.fill(text);
    await this.quickInput.press('Enter');
  }

  /** A side bar view by its title, such as `Changes`. */
  view(title: string): Locator {
    return this.page.locator('.pane', { has: this.page.locator(`.pane-header[aria-label^="${title}"]`) });
  }

  /** A tree's row by its accessible name. */
  treeItem(view: string, name: string | RegExp): Locator {
    return this.view(view).getByRole('treeitem', { name });
  }

  /** Clicks one of the actions that a row or view shows under the pointer. */
  async action(on: Locator, name: string | RegExp): Promise<void> {
    await on.hover();
    await on.getByRole('button', { name }).first().click();
  }

  /** Chooses from a context menu, by way of any submenus. */
  async contextMenu(on: Locator, ...names: string[]): Promise<void> {
    await on.click({ button: 'right' });
    const items = names.map((name) => this.page.getByRole('menuitem', { name }));
    for (const item of items) await item.hover();
    // A menu ignores a button that comes up just after it opened.
    await items.at(-1)?.click({ delay: 200 });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-list-item', { hasText: text });
  }

  /** The open modal dialog. */
  get dialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  statusBar(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item', { hasText: text });
  }

  /** The inside of a webview, by the name of its script. Ask again after a reload, or after it was closed. */
  webview(name: 'task' | 'panel'): Promise<FrameLocator> {
    return eventually(async () => {
      for (const outer of await this.page.locator('iframe.webview.ready:visible').all()) {
        const id = await outer.getAttribute('name', { timeout: 1000 });
        const inner = this.page.frameLocator(`iframe.webview[name="${id}"]`).frameLocator('#active-frame');
        if (await inner.locator(`script[src*="webview/${name}.js"]`).count()) return inner;
      }
      throw new Error(`The ${name} webview is not shown.`);
    });
  }

  /** Drags the side bar's edge, to show it narrow or wide. */
  async resizeSideBar(width: number): Promise<void> {
    const box = await this.page.locator('.part.sidebar').boundingBox();
    if (!box) throw new Error('The side bar is hidden.');
    await this.page.mouse.move(box.x + box.width, box.y + 15);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, box.y + 15);
    await this.page.mouse.up();
  }

  /** Changes user settings. The editor picks them up a moment later. */
  configure(settings: Record<string, unknown>): void {
    this.profile.configure(settings);
  }

  async setTheme(theme: Theme): Promise<void> {
    const { name, className } = THEMES[theme];
    this.configure({ 'workbench.colorTheme': name });
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
    for (const frame of this.page.frames()) {
      const body = frame.locator('body[data-vscode-theme-id]');
      if (await body.isVisible()) await frame.locator(`body[data-vscode-theme-id="${name}"]`).waitFor();
    }
  }

  /** Reloads the window, which ends its extension host. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.ready();
  }

  /** Saves the window, or a part of it, as `.screenshots/<name>.png`. */
  async screenshot(name: string, part: Page | Locator = this.page): Promise<string> {
    const path = join(checkout, '.screenshots', `${name}.png`);
    await part.screenshot({ path });
    return path;
  }

  /** A file of the workspace, as it is on disk. */
  read(path: string): string {
    return readFileSync(join(this.workspace, path), 'utf8');
  }

  /** Baton's log channel or, for `exthost`, the extension host's log. */
  log(name: 'Baton' | 'exthost' = 'Baton'): string {
    const logs = join(this.profile.folder, 'data/logs');
    return readdirSync(logs, { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith(`${name}.log`))
      .map((path) => readFileSync(join(logs, path), 'utf8'))
      .join('');
  }

  async close(): Promise<void> {
    await this.window.close();
    this.profile.remove();
  }
}

export async function openEditor(options: EditorOptions = {}): Promise<Editor> {
  const profile = await createProfile(options);
  const window = await openWindow(profile, options).catch((error: unknown) => {
    profile.remove();
    throw error;
  });
  const editor = new Editor(profile, window);
  await editor.ready().catch(async (error: unknown) => {
    await editor.close();
    throw error;
  });
  return editor;
}

/**
 * Gives the tests of a `describe` one editor, and closes it after them. A test that fails leaves a screenshot and
 * prints Baton's log.
 */
export function useEditor(
  suite: Mocha.Suite,
  options: EditorOptions | (() => EditorOptions | Promise<EditorOptions>) = {},
): () => Editor {
  let editor: Editor | undefined;
  suite.timeout(5 * PATIENCE).slow(PATIENCE);
  suite.beforeAll('open the editor', async () => {
    editor = await openEditor(typeof options === 'function' ? await options() : options);
  });
  suite.afterEach('record a failure', async function () {
    if (!editor || this.currentTest?.state !== 'failed') return;
    const path = await editor.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 80)}`);
    console.log(`Screenshot: ${path}\n${editor.log()}`);
  });
  suite.afterAll('close the editor', () => editor?.close());
  return () => {
    if (!editor) throw new Error('The editor is open only inside the tests of its suite.');
    return editor;
  };
}
