import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const ESM_SYNTAX = /(^|[;}])\s*(import|export)\b\s*[\w{*'"]/m;

/**
 * In a split bundle, `await import()` of a CommonJS package gives only `default`. Node also gives its named exports,
 * so code that takes one would pass its tests and fail for users. This gives the bundle the names that Node finds.
 */
export const lazyCommonJs = {
  name: 'lazy-commonjs',
  setup(build) {
    build.onResolve({ filter: /^[@\w][^:]*$/ }, async ({ kind, path: name, resolveDir }) => {
      if (kind !== 'dynamic-import' || resolveDir.includes('node_modules')) return undefined;
      const { path, external, errors } = await build.resolve(name, { kind: 'import-statement', resolveDir });
      if (external || errors.length || ESM_SYNTAX.test(await readFile(path, 'utf8'))) return undefined;
      return { path: name, namespace: 'lazy', pluginData: { file: path, resolveDir } };
    });
    build.onLoad({ filter: /./, namespace: 'lazy' }, async ({ pluginData: { file, resolveDir } }) => {
      const found = Object.keys(await import(pathToFileURL(file).href));
      const names = found.filter((name) => name !== 'default' && /^[a-z]\w*$/i.test(name));
      const contents = [
        `const all = require(${JSON.stringify(file)});`,
        'export default all;',
        ...names.map((name) => `const $${name} = all.${name}; export { $${name} as ${name} };`),
      ];
      return { contents: contents.join('\n'), resolveDir };
    });
  },
};

/**
 * esbuild makes a chunk for each set of lazy modules that share code, which would cut what a host loads at its start
 * into dozens of files, and in the editor each file costs milliseconds. Here every lazy module of ours depends on all of
 * `cores`, so each core stays in one piece.
 */
export const wholeCores = (...cores) => ({
  name: 'whole-cores',
  setup(build) {
    const files = cores.map((core) => join(build.initialOptions.absWorkingDir, core));
    build.onResolve({ filter: /^\./ }, async ({ kind, path: name, resolveDir }) => {
      if (kind !== 'dynamic-import' || resolveDir.includes('node_modules')) return undefined;
      const { path, errors } = await build.resolve(name, { kind: 'import-statement', resolveDir });
      return errors.length ? undefined : { path, namespace: 'after-cores' };
    });
    build.onLoad({ filter: /./, namespace: 'after-cores' }, ({ path }) => ({
      contents: [
        ...files.map((file) => `import ${JSON.stringify(file)};`),
        `export * from ${JSON.stringify(path)};`,
      ].join('\n'),
      resolveDir: dirname(path),
    }));
  },
});
