import type { App } from '../app';
import { registerApply } from './apply';
import { registerComments } from './comments';
import { registerConflicts } from './conflicts';
import { trackCursor } from './cursor';
import { registerDecisions } from './decisions';
import { registerDiffs } from './diffs';
import { registerDocuments } from './documents';
import { registerHunkMarks } from './hunk-marks';
import { registerNavigation } from './navigation';
import { registerSharing } from './share';
import { registerTree } from './tree';
import { ReviewWatcher } from './watcher';

const PARTS = [
  registerDocuments,
  registerTree,
  registerDiffs,
  trackCursor,
  registerNavigation,
  registerDecisions,
  registerHunkMarks,
  registerComments,
  registerConflicts,
  registerApply,
  registerSharing,
];

export function registerReview(app: App): void {
  const watcher = new ReviewWatcher(app);
  for (const register of PARTS) register(app, watcher);
}
