/** The oldest version of each family that can still be called. */
const OLDEST: Record<string, number> = { haiku: 4.5, sonnet: 4.6, opus: 4.6, fable: 5 };

export const MODEL_ALIASES = ['inherit', ...Object.keys(OLDEST)];

/** Undefined for `inherit`. An alias may be typed in any letter case, but an id is exact. */
export function chosenModel(written: string | undefined): string | undefined {
  const alias = MODEL_ALIASES.find((each) => each === written?.normalize('NFKC').toLowerCase());
  return alias === 'inherit' ? undefined : (alias ?? written);
}

/**
 * The first of a file's models that Baton can name. Failing that, `lacking` is set, and `model` is the current one of
 * the same family, if there is one.
 */
export function foreignModel(written: string[]): { model?: string; lacking?: boolean } {
  let family: string | undefined;
  for (const name of written) {
    const id = name.toLowerCase().replace(/\s*(\(.*\)|\[1m\])$/, '');
    if (MODEL_ALIASES.includes(id)) return { model: id };
    if (/^[\w-]+\/\S+$/.test(name)) return { model: name };
    const line = Object.keys(OLDEST).find((each) => id.includes(each));
    if (!line) continue;
    const [, major, minor] = /(\d+)(?:[.-](\d)(?!\d))?/.exec(id) ?? [];
    if (Number(`${major}.${minor ?? 0}`) >= (OLDEST[line] ?? 0)) {
      return { model: ['claude', line, major, minor].filter(Boolean).join('-') };
    }
    family ??= line;
  }
  return { model: family, lacking: true };
}
