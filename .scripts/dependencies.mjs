// Runs `npm ci` on a fresh clone. It is plain JavaScript, since nothing is installed yet.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an install that was interrupted starts again.
if (!existsSync('node_modules/.package-lock.json')) {
  console.error('Installing dependencies with `npm ci`.');
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts', { shell: true, stdio: 'inherit' });
  process.exit(status ?? 1);
}
