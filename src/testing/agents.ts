/** Stand-ins for agents. Each is a script, so it goes through the real loop, tools and staging. */
import type { Report } from '../protocol/plan';
import { call, say, type Script } from './scripted-reply';
import type { ScriptedRequest } from './scripted-request';

export interface CannedOptions extends Partial<Omit<Report, 'summary'>> {
  /** Files to write, by path. One that exists is read first. */
  files?: Record<string, string>;
}

/** An agent that always says the same. */
export function canned(summary: string, { files = {}, status = 'complete', ...rest }: CannedOptions = {}): Script {
  const paths = Object.keys(files);
  return ({ tools, results }) => {
    if (!tools.includes('Report')) return say(summary);
    if (paths.length && !results.some(({ name }) => name === 'Read'))
      return paths.map((file_path) => call('Read', { file_path }));
    return [
      say(summary),
      ...Object.entries(files).map(([file_path, content]) => call('Write', { file_path, content })),
      call('Report', { status, summary, ...rest }),
    ];
  };
}

/** A string or a pattern is looked for in what the agent was told first. */
export type Predicate = string | RegExp | ((request: ScriptedRequest) => boolean);

/** An agent that behaves as the first rule that fits. With no rule and no fallback, the test fails. */
export function choosing(rules: [Predicate, Script | string][], fallback?: Script | string): Script {
  return (request) => {
    const { prompt } = request;
    const fits = (predicate: Predicate) =>
      typeof predicate === 'function'
        ? predicate(request)
        : typeof predicate === 'string'
          ? prompt.includes(predicate)
          : prompt.search(predicate) >= 0;
    const chosen = rules.find(([predicate]) => fits(predicate))?.[1] ?? fallback;
    if (chosen === undefined) throw new Error(`No rule of the scripted agent fits: ${prompt}`);
    return (typeof chosen === 'string' ? canned(chosen) : chosen)(request);
  };
}

/** A model judge that always gives this verdict. */
export const cannedJudge =
  (
    verdict: { feedback?: string; intent_met?: boolean; grounded?: boolean; scores?: Record<string, number> } = {},
  ): Script =>
  () =>
    call('Verdict', { feedback: '', intent_met: true, grounded: true, ...verdict });
