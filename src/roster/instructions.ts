import path from 'node:path';
import { messageOf } from '../protocol/format';
import type { Problem } from './definitions';
import { readText, type Place } from './files';

const MAX_CHARACTERS = 200_000;

/** The text of each folder's `AGENTS.md` and `CLAUDE.md`. One is often a link to the other, and is then given once. */
export async function readInstructions(places: Place[], problems: Problem[]): Promise<string> {
  const texts = new Set<string>();
  for (const place of places) {
    for (const name of ['AGENTS.md', 'CLAUDE.md']) {
      const file = path.join(place.folder, name);
      try {
        const text = (await readText(place, file))
          ?.replaceAll('\r\n', '\n')
          .replaceAll(/^@(\.\/)?(AGENTS|CLAUDE)\.md *$/gm, '')
          .trim();
        if (!text) continue;
        if (text.length > MAX_CHARACTERS) throw new Error(`It is over the limit of ${MAX_CHARACTERS} characters.`);
        texts.add(places.length > 1 ? `For the folder ${path.basename(place.folder)}:\n\n${text}` : text);
      } catch (error) {
        problems.push({
          file,
          line: 1,
          severity: 'warning',
          message: `Agents do not get ${name}. ${messageOf(error)}`,
        });
      }
    }
  }
  return [...texts].join('\n\n');
}
