// Runs `npm ci` on a fresh clone. It is plain JavaScript, since nothing is installed yet.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an install that was interrupted starts again.
if (!existsSync('node_modules/.package-lock.json')) {
  console.error('Installing dependencies with `npm ci`.');
  // This may run under `npm pack`, whose stdout is its result, or under `npm install --global`.
  const command = 'npm ci --include=dev --ignore-scripts --global=false';
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', process.stderr, process.stderr] });
  process.exit(status ?? 1);
}
