import type * as z from 'zod';
import { advise, nearest, plain } from './names';
import { FORMAT_VERSION } from './schema';
import { choicesOf, fieldsOf, kindOf, shapeAt } from './shape';
import type { Path, Site } from './source-file';

const MAX_REPORTED = 200;
const NO_PROVIDERS =
  "A definitions file cannot name a provider's address or key. Set it in your settings or environment.";
const NO_APPROVALS =
  'A definitions file cannot approve anything. Use "tools" to offer a tool, and approve it when asked.';
const OUT_OF_PLACE = new Map([
  ...['apikey', 'baseurl', 'apibase', 'endpoint', 'provider', 'providers'].map((key) => [key, NO_PROVIDERS] as const),
  ...['allow', 'approve', 'autoapprove', 'permissions', 'trust'].map((key) => [key, NO_APPROVALS] as const),
]);
const OTHER_NAMES = new Map([
  ['allowedtools', 'tools'],
  ['systemprompt', 'prompt'],
  ['instructions', 'prompt'],
  ['prompt', 'instructions'],
  ['subagents', 'agents'],
  ['specialists', 'agents'],
  ['servers', 'mcpServers'],
]);

/**
 * Reports a schema's complaints in plain words, each at its place, and returns the paths at fault. `within` is where
 * the data would stand in an `agents.yaml`.
 */
export function reportIssues(issues: readonly z.core.$ZodIssue[], site: Site, within: Path = []): Path[] {
  const faults: Path[] = [];
  const report = (issue: z.core.$ZodIssue, above: Path) => {
    const path = [...above, ...issue.path.filter((step) => typeof step !== 'symbol')];
    // Of the forms that a value may take, the one that got furthest is the one that was meant.
    const meant = issue.code === 'invalid_union' && issue.errors.find((errors) => errors.some(isAboutContent));
    if (meant) return meant.forEach((each) => report(each, path));

    if (issue.code !== 'unrecognized_keys') {
      if (faults.push(path) <= MAX_REPORTED) reportValue(issue, site.at(...path), [...within, ...path]);
      return;
    }
    for (const key of issue.keys) {
      if (faults.push([...path, key]) <= MAX_REPORTED) reportKey(key, site.at(...path, key), [...within, ...path]);
    }
  };
  for (const issue of issues) report(issue, []);
  return faults;
}

const isAboutContent = ({ code, path }: z.core.$ZodIssue) =>
  path.length > 0 || (code !== 'invalid_type' && code !== 'invalid_value');

function reportKey(key: string, site: Site, parent: Path): void {
  const forbidden = OUT_OF_PLACE.get(plain(key));
  if (forbidden) return site.error(forbidden, { key: true });
  const keys = Object.keys(fieldsOf(shapeAt(parent)));
  const { advice, fix } = advise(keys.find((each) => each === OTHER_NAMES.get(plain(key))) ?? key, keys);
  site.error(`Unknown key "${key}". ${advice}`, { key: true, fix });
}

function reportValue(issue: z.core.$ZodIssue, site: Site, path: Path): void {
  const key = path.findLast((step) => typeof step === 'string');
  const subject = key === undefined ? 'The file' : `${typeof path.at(-1) === 'number' ? 'Each item of ' : ''}"${key}"`;
  if (issue.code === 'too_small' || issue.code === 'too_big') {
    const bound =
      issue.code === 'too_big'
        ? `at most ${issue.maximum}`
        : `${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    return site.error(issue.origin === 'array' ? `${subject} needs ${bound} items.` : `${subject} must be ${bound}.`);
  }
  if (issue.code === 'custom' || issue.code === 'invalid_format') return site.error(`${subject} ${issue.message}.`);
  if (path.length === 1 && key === 'version') {
    return site.error(`This Baton reads version ${FORMAT_VERSION} of the format. Update Baton, or correct "version".`);
  }

  const shape = shapeAt(path);
  const kind = kindOf(shape).replaceAll('`', '');
  if (issue.input === undefined) return site.error(`${subject} is missing. It must be ${kind}.`);
  const given = typeof issue.input === 'string' ? issue.input : undefined;
  const quoted = given !== undefined && /^([\d.]+|true|false)$/.test(given) ? ' Write it without quotes.' : '';
  const why = key === 'permissionMode' ? ' A mode can only narrow what an agent may do.' : quoted;
  site.error(`${subject} must be ${kind}.${why}`, { text: given, fix: given && nearest(given, choicesOf(shape)) });
}
