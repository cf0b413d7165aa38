const KEPT = 20;
const MEMORY_MS = 10 * 60_000;
const FEWEST_PEERS = 3;
/** Time to read a prompt with no help from the cache. */
const MS_PER_TOKEN = 0.1;

/** How long recent requests to one model took to start. */
export class StartTimes {
  private samples: { ms: number; at: number }[] = [];

  /** `floor` is the least time that any request is given. */
  constructor(private readonly floor: number) {}

  /** Also takes the wait of a request that was given up, so that a general slowdown raises the limit for the rest. */
  record(ms: number): void {
    this.samples = [...this.samples.slice(1 - KEPT), { ms, at: performance.now() }];
  }

  /** The wait after which a prompt of this size is far behind its peers. With too few peers, there is none. */
  limitFor(tokens: number): number {
    const since = performance.now() - MEMORY_MS;
    const peers = this.samples.flatMap(({ ms, at }) => (at > since ? [ms] : [])).sort((a, b) => a - b);
    if (peers.length < FEWEST_PEERS) return Infinity;
    // Starts that are all but instant come from a gateway's cache or a stand-in, and tell nothing about a model.
    const instant = (peers[peers.length >> 1] ?? 0) < this.floor / 5;
    const factor = peers.length < 2 * FEWEST_PEERS ? 3 : 2;
    return Math.max(this.floor * (instant ? 30 : 1), factor * Math.max(...peers)) + tokens * MS_PER_TOKEN;
  }
}
