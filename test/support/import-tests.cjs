// Mocha tries `require` on a test file first. That knows no TypeScript, and its error hides the file's real one.
const { pathToFileURL } = require('node:url');

require('mocha/lib/nodejs/esm-utils.cjs').requireOrImport = (file) => import(pathToFileURL(file).href);
