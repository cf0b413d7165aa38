/** Applies a run's proposal, and dies when some of its files are written. */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { openJournal } from '../../../src/run/journal';
import { createReview } from '../../../src/staging/review';
import { createStaging } from '../../../src/staging/staging';
import { folderWorkspace } from '../../../src/staging/workspace';

const [root, folder] = process.argv.slice(2);
const rename = fs.renameSync;
let renames = 0;
fs.renameSync = (from, to) => {
  if (String(to).startsWith(root) && ++renames === 3) process.kill(process.pid, 'SIGKILL');
  rename(from, to);
};
syncBuiltinESMExports();
await createReview(createStaging(folderWorkspace(root), openJournal(folder, 'run'))).apply();
