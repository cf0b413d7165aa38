/** Something that only the user can settle. They all wait in one queue. */
export type Ask =
  | {
      kind: 'approval';
      tool: string;
      /** The command, address or path, exactly as it will be used. */
      subject: string;
      /** Why it needs approval, or the arguments of the call. */
      detail?: string;
      confinement?: string;
      /** The rules that "This run" and "Always" would add. Empty when only "Once" can cover the call. */
      rules: string[];
    }
  | { kind: 'consent'; title: string; detail: string }
  | { kind: 'question'; question: string; options?: string[] };

export type Answer =
  | { kind: 'allow'; scope: 'once' | 'run' | 'always'; rules?: string[] }
  | { kind: 'deny'; reason?: string }
  | { kind: 'reply'; text: string };

export interface OpenRequest {
  id: string;
  ask: Ask;
  at: number;
  /** Identical requests are merged, so several agents may wait on one. */
  askers: { agent?: string; subTask?: string }[];
}
