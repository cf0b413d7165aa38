import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const HEADING = `Baton includes the packages below, bundled and minified. Each is under its own licence.

The icons are Codicons by Microsoft (https://github.com/microsoft/vscode-codicons), unchanged, under
Creative Commons Attribution 4.0 (https://creativecommons.org/licenses/by/4.0/).`;

function noticeFor(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying|third-?party-?notices)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  const credit = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version} (${license})${credit}`, ...texts].join('\n\n');
}

/** The licences of every package that has code or assets in esbuild's output. */
export function thirdPartyNotices(root, builds) {
  const folders = builds
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => noticeFor(join(root, folder)));
  return `${[HEADING, ...notices.sort()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
