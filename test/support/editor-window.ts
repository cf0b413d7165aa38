/** Opens a window of either editor as a Playwright page. */
import { _electron, chromium, type Page } from 'playwright-core';
import { NO_STARTUP_HOLD } from '../../.scripts/browser';
import { startCodeServer } from '../../.scripts/code-server';
import { profileArguments } from '../../.scripts/editors';
import { findProgram, installPackages } from '../../.scripts/programs';
import type { Profile } from './editor-profile';

export interface WindowOptions {
  /** Opens the window with no folder. */
  noFolder?: boolean;
  /** Opens the workspace in Restricted Mode. */
  untrusted?: boolean;
  size?: { width: number; height: number };
}

export interface EditorWindow {
  page: Page;
  close(): Promise<void>;
}

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** The flag replaces Playwright's, so it repeats those features. */
const FEATURES = `--enable-features=CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies,${NO_STARTUP_HOLD}`;

export function getBrowser(): string {
  const mac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  const found = process.env['BATON_BROWSER'] ?? findProgram('chromium', 'chromium-browser', 'google-chrome', mac);
  if (found) return found;
  installPackages(['chromium', 'fonts-dejavu-core']);
  return '/usr/bin/chromium';
}

export const desktopArguments = (profile: Profile): string[] => [
  ...profileArguments(profile.folder),
  '--use-inmemory-secretstorage',
  '--skip-release-notes',
  '--skip-welcome',
  '--no-sandbox',
];

/** `query` adds to code-server's address, given its host and port. */
export async function openWindow(
  profile: Profile,
  { noFolder, untrusted, size = { width: 1440, height: 900 } }: WindowOptions = {},
  query: (host: string) => Record<string, string> = () => ({}),
): Promise<EditorWindow> {
  const { program, workspace, env } = profile;
  const trust = untrusted ? [] : ['--disable-workspace-trust'];
  if (untrusted) profile.configure({ 'security.workspace.trust.startupPrompt': 'never' });

  if (program.kind === 'desktop') {
    const args = [...desktopArguments(profile), ...trust, noFolder ? '--new-window' : workspace];
    const app = await _electron.launch({ executablePath: program.executable, args, env });
    const page = await app.firstWindow();
    await page.setViewportSize(size);
    // A polite close would wait on a question about unsaved files.
    return { page, close: () => app.evaluate((electron) => electron.app.exit()).catch(() => {}) };
  }

  const executablePath = getBrowser();
  // The idle timeout ends a server whose test was killed.
  const args = ['--auth=none', '--idle-timeout-seconds=120', ...trust];
  const starting = startCodeServer(program, { profile: profile.folder, env, args });
  const launching = chromium.launch({ executablePath, args: [...OFFLINE, FEATURES] });
  const close = async () => {
    await Promise.allSettled([launching.then((browser) => browser.close()), starting.then((server) => server.stop())]);
  };
  try {
    const [server, browser] = await Promise.all([starting, launching]);
    const context = await browser.newContext({ viewport: size, permissions: ['clipboard-read', 'clipboard-write'] });
    const page = await context.newPage();
    const search = new URLSearchParams({
      ...(noFolder ? { ew: 'true' } : { folder: workspace }),
      ...query(new URL(server.url).host),
    });
    await page.goto(`${server.url}/?${search}`, { waitUntil: 'commit', timeout: 120_000 });
    return { page, close };
  } catch (error) {
    await close();
    throw error;
  }
}
