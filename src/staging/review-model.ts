/** The proposal as a reviewer sees it: files, their hunks, and who made each. */
import type { ChangeSummary } from '../protocol/evidence';
import type { ReviewState, Step } from '../protocol/review';
import { summaryOf, type Change, type Decision, type StagedFile, type Version } from '../protocol/review-files';
import { attribute, stepsBehind } from './attribution';
import type { Blobs } from './blobs';
import { diffOf, offeredChanges, type Hunk } from './hunks';

export interface ReviewHunk extends Hunk {
  decision?: Decision;
  authors: Step[];
  /** Its lines in the file as it stands, from 0. A deletion has none, and a rejected hunk has the old ones. */
  line: number;
  lineCount: number;
  /** Only spaces or line ends differ, which a diff editor may not show. */
  isBlank: boolean;
}

export interface ReviewFile extends ChangeSummary {
  /** The whole change, rejected hunks included. */
  change: Change;
  /** The content as it stands, and its path, which is the old one if a rename is rejected. */
  head: Version;
  headPath: string;
  hunks: ReviewHunk[];
  /** Set when all its hunks have the same. */
  decision?: Decision;
  /** Lines, without those of rejected hunks. */
  added: number;
  removed: number;
  /** `generated` is folded away. `sensitive` changes what tools run, so it is marked. */
  nature?: 'generated' | 'sensitive';
}

const SENSITIVE =
  /(^|\/)(\.(baton|vscode|claude|github|gitea|circleci|buildkite|ci|husky|devcontainer)\/|(\.gitlab-ci\.ya?ml|\.travis\.yml|\.drone\.yml|azure-pipelines\.ya?ml|bitbucket-pipelines\.yml|jenkinsfile|\.mcp\.json|[^/]+\.code-workspace)$)/i;
const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json|go\.sum|Package\.resolved)$|\.(lock|lockb|lockfile|min\.js|min\.css|js\.map|css\.map|pb\.go|g\.dart|designer\.cs|generated\.\w+)$|_pb2(_grpc)?\.pyi?$/i;
const GENERATED_HEADER = /@generated|generated.*do not edit/i;

function natureOf(path: string, from: string | undefined, old: string[]): ReviewFile['nature'] {
  if (SENSITIVE.test(path) || SENSITIVE.test(from ?? '')) return 'sensitive';
  // Only the old side's header counts, or an agent could fold its own change out of sight.
  const isGenerated = GENERATED.test(path) || old.slice(0, 5).some((line) => GENERATED_HEADER.test(line.slice(0, 200)));
  return isGenerated ? 'generated' : undefined;
}

function reviewFile(blobs: Blobs, review: ReviewState, change: Change, { decisions }: StagedFile): ReviewFile {
  const diff = diffOf(blobs, change);
  const authorsOf = attribute(blobs, diff, stepsBehind(review, diff));
  let [added, removed, headPath] = [0, 0, change.path];
  const hunks = diff.hunks.map((hunk): ReviewHunk => {
    const decision = decisions?.[hunk.key];
    const [line, gone, come] = [hunk.start + added - removed, hunk.end - hunk.start, hunk.newEnd - hunk.newStart];
    if (decision !== 'rejected') [added, removed] = [added + come, removed + gone];
    else if (hunk.kind === 'rename') headPath = change.from ?? headPath;
    const ink = (lines: string[]): string => lines.join('').replaceAll(/[ \t\r\n]/g, '');
    const isBlank =
      hunk.kind === 'lines' &&
      gone === come &&
      ink(diff.old.slice(hunk.start, hunk.end)) === ink(diff.next.slice(hunk.newStart, hunk.newEnd));
    return {
      ...hunk,
      decision,
      isBlank,
      authors: authorsOf(hunk),
      line,
      lineCount: decision === 'rejected' ? gone : come,
    };
  });
  const decision = hunks.every((hunk) => hunk.decision === hunks[0]?.decision) ? hunks[0]?.decision : undefined;
  const head = review.files.get(headPath)?.head ?? null;
  const nature = natureOf(change.path, change.from, diff.old);
  return { ...summaryOf(change), change, head, headPath, hunks, decision, added, removed, nature };
}

/** Gives the files by path. Only those that a revision changed are diffed again. */
export function reviewModel(blobs: Blobs, review: ReviewState): () => ReadonlyMap<string, ReviewFile> {
  const known = new WeakMap<StagedFile, ReviewFile>();
  let [revision, files] = [0, new Map<string, ReviewFile>()];
  return () => {
    if (revision === review.revision) return files;
    const next = new Map<string, ReviewFile>();
    for (const change of offeredChanges(review.files)) {
      const staged = review.files.get(change.path);
      if (!staged) continue;
      const cached = known.get(staged);
      const file =
        cached && cached.from === change.from && cached.change.before === change.before
          ? cached
          : reviewFile(blobs, review, change, staged);
      known.set(staged, file);
      next.set(change.path, file);
    }
    [revision, files] = [review.revision, next];
    return files;
  };
}
