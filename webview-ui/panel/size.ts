import { useCallback, useState } from 'react';

/** An element's outer width, which a scroll bar does not change. It is known before the first paint. */
export function useWidth(): [width: number, ref: (element: HTMLElement | null) => (() => void) | undefined] {
  const [width, setWidth] = useState(0);
  const ref = useCallback((element: HTMLElement | null) => {
    if (!element) return undefined;
    // A hidden tab has no width, and keeps its last.
    const measure = () => element.offsetWidth && setWidth(element.offsetWidth);
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [width, ref];
}
