// Builds dist/. `--debug` leaves the code unminified, with source maps. `--watch` does that on every change.
import * as esbuild from 'esbuild';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lazyCommonJs, wholeCores } from './.scripts/lazy-imports.mjs';
import { thirdPartyNotices } from './.scripts/notices.mjs';

const root = import.meta.dirname;
const dist = join(root, 'dist');
const watch = process.argv.includes('--watch');
const debug = watch || process.argv.includes('--debug');

const common = {
  absWorkingDir: root,
  bundle: true,
  metafile: true,
  format: 'esm',
  minify: !debug,
  sourcemap: debug,
  logLevel: watch ? 'info' : 'warning',
};

const node = {
  ...common,
  // Chunks stand beside the entries, so that `import.meta.url` names the same folder in all of them.
  outdir: dist,
  splitting: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: ['vscode', '@vscode/ripgrep'],
  // What bundled CommonJS libraries expect to find.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
  plugins: [lazyCommonJs],
};

const editor = { ...node, chunkNames: 'editor-[name]-[hash]' };

const extension = {
  ...editor,
  entryPoints: { extension: 'src/extension/main.ts' },
  plugins: [lazyCommonJs, wholeCores('src/extension/main.ts', 'src/extension/engine.ts')],
};

const languageServer = { ...editor, entryPoints: { 'language-server': 'src/language-server/main.ts' } };

const npmPackage = {
  ...node,
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', testing: 'src/testing/index.ts' },
  plugins: [lazyCommonJs, wholeCores('src/index.ts')],
};

const webviews = {
  ...common,
  entryPoints: { task: 'webview-ui/task/main.tsx', panel: 'webview-ui/panel/main.tsx' },
  outdir: join(dist, 'webview'),
  target: 'es2023',
  jsx: 'automatic',
  loader: { '.ttf': 'file' },
  define: { 'process.env.NODE_ENV': JSON.stringify(debug ? 'development' : 'production') },
};

const all = [extension, languageServer, npmPackage, webviews];
await rm(dist, { recursive: true, force: true });
if (watch) {
  for (const options of all) await (await esbuild.context(options)).watch();
} else {
  // esbuild has printed the errors, and a stack trace would only bury them.
  const builds = await Promise.all(all.map((options) => esbuild.build(options))).catch(() => process.exit(1));
  await writeFile(join(dist, 'third-party-notices.txt'), thirdPartyNotices(root, builds));
}
