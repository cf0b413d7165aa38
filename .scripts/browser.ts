/** The browser that shows code-server, for `npm start` and for the tests. */
import { spawn, spawnSync } from 'node:child_process';
import { findProgram, SANDBOX_ARGUMENTS } from './programs';

/**
 * A Chromium that has just started holds back service worker updates until a tab is idle, and each new webview waits,
 * blank, behind its worker's update. This feature ends the hold.
 */
export const NO_STARTUP_HOLD = 'ImprovedStartupBestEffortDelay:StartupDelayFailsafeTimeout/1s';

/** The default browser on Linux, if it is Chromium or Chrome. Their desktop entries are named as their programs are. */
function defaultChromium(): string | undefined {
  const { status, stdout } = spawnSync('xdg-settings', ['get', 'default-web-browser'], { encoding: 'utf8' });
  const name = status === 0 ? /^(chromium|google-chrome)[a-z-]*/.exec(stdout)?.[0] : undefined;
  return name && findProgram(name);
}

/** The system's opener passes on no flags, so a Chromium is started directly. One that is running just adds a tab. */
export function openInBrowser(address: string): void {
  const chromium = process.env['BATON_BROWSER'] || defaultChromium();
  const program = chromium ?? findProgram('xdg-open', '/usr/bin/open');
  if (!program) return;
  const flags = chromium ? [`--enable-features=${NO_STARTUP_HOLD}`, ...SANDBOX_ARGUMENTS] : [];
  spawn(program, [...flags, address], { detached: true, stdio: 'ignore' })
    .on('error', ({ message }) => console.error(`The browser did not start (${message}). Open the address yourself.`))
    .unref();
}
