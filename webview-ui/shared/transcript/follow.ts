import { useCallback, useEffect, useRef, useState } from 'react';

/** Closer to the end than this counts as being there. */
const NEAR_PX = 12;
const UPWARD_KEYS = new Set(['ArrowUp', 'PageUp', 'Home']);

/** Keeps a growing list scrolled to its end, until the user scrolls up. Scrolling back to the end resumes it. */
export function useFollow(atFirst: boolean) {
  const [scroller, setScroller] = useState<HTMLElement>();
  const [following, setFollowing] = useState(atFirst);
  // Scroll events come faster than renders.
  const wanted = useRef(atFirst);
  const follow = useCallback((on: boolean) => {
    wanted.current = on;
    setFollowing(on);
  }, []);
  const keepUp = useCallback(() => {
    if (wanted.current) scroller?.scrollTo({ top: scroller.scrollHeight });
  }, [scroller]);

  useEffect(() => {
    if (!scroller) return undefined;
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: true };
    const leave = () => scroller.scrollTop > 0 && follow(false);
    let top = scroller.scrollTop;
    // The list scrolls by itself as it measures rows, so only a scroll that the user is behind counts.
    let held = false;
    scroller.addEventListener('wheel', (event) => event.deltaY < 0 && leave(), options);
    scroller.addEventListener('touchmove', leave, options);
    scroller.addEventListener(
      'keydown',
      ({ key, shiftKey }) => (UPWARD_KEYS.has(key) || (shiftKey && key === 'Tab')) && leave(),
      options,
    );
    scroller.addEventListener('pointerdown', () => (held = true), options);
    window.addEventListener('pointerup', () => (held = false), options);
    scroller.addEventListener(
      'scroll',
      () => {
        const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_PX;
        if (atEnd && scroller.scrollTop > top) follow(true);
        else if (held && !atEnd && scroller.scrollTop < top) follow(false);
        top = scroller.scrollTop;
      },
      options,
    );
    const resizes = new ResizeObserver(keepUp);
    resizes.observe(scroller);
    return () => {
      listening.abort();
      resizes.disconnect();
    };
  }, [scroller, follow, keepUp]);

  const scrollerRef = useCallback((element: HTMLElement | Window | null) => {
    setScroller(element instanceof HTMLElement ? element : undefined);
  }, []);
  return { scrollerRef, following, follow, keepUp };
}
