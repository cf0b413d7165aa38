import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** The per-user folder that the extension and the CLI share. */
export const batonHome = (): string =>
  process.env.BATON_HOME ? resolve(process.env.BATON_HOME) : envPaths('baton', { suffix: '' }).data;
