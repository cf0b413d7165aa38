/** Times what the user sees from inside the editor's pages. Polling from outside would add to what it measures. */
import { EventEmitter, once } from 'node:events';
import type { Locator } from 'playwright-core';
import type { Editor } from './editor';

/** Reloads the window. What it returns clicks, and gives the time until one of `selectors` is first painted. */
export async function stopwatchFor(editor: Editor, selectors: string[]) {
  const painted = new EventEmitter();
  await editor.page.exposeFunction('painted', (selector: string, at: number) => painted.emit(selector, at));
  // A webview's own page gets no such script, so the frame around it looks in.
  await editor.page.addInitScript(`{
    const awaited = new Set(${JSON.stringify(selectors)});
    const looking = setInterval(() => {
      const page = document.getElementById('active-frame')?.contentDocument ?? document;
      for (const selector of awaited) {
        if (!page.querySelector(selector)?.checkVisibility({ visibilityProperty: true })) continue;
        awaited.delete(selector);
        requestAnimationFrame(() => setTimeout(() => painted(selector, Date.now())));
      }
      if (!awaited.size) clearInterval(looking);
    }, 8);
  }`);
  await editor.reload();
  return async (button: Locator, selector: string): Promise<number> => {
    const shown = once(painted, selector, { signal: AbortSignal.timeout(30_000) });
    const clicked = await button.evaluate((element: HTMLElement, _, at = Date.now()) => (element.click(), at));
    return (await shown)[0] - clicked;
  };
}

/** The longest wait for a frame during `work`. Under code-server, webviews share the window's thread. */
export async function longestFrame({ page }: Editor, work: () => Promise<unknown>): Promise<number> {
  await page.evaluate(`{
    let last;
    window.longestFrame = 0;
    const tick = (now) => {
      longestFrame = Math.max(longestFrame, now - (last ?? now));
      last = now;
      window.nextFrame = requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }`);
  await work();
  return page.evaluate<number>('cancelAnimationFrame(window.nextFrame), longestFrame');
}
