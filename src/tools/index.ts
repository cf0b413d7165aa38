import { deleteTool } from './delete';
import { diffTool } from './diff';
import { editTool } from './edit';
import { gitTool } from './git';
import { globTool } from './glob';
import { grepTool } from './grep';
import { moveTool } from './move';
import { readTool } from './read';
import { replaceTool } from './replace';
import { createSearcher } from './search/searcher';
import type { Tool } from './tool';
import { webFetchTool } from './web-fetch';
import { writeTool } from './write';

/** The tools that need nothing from a run but their context. `ripgrep` is the path of its binary. */
export function builtInTools({ ripgrep }: { ripgrep: string }): Tool[] {
  const searcher = createSearcher(ripgrep);
  return [
    readTool,
    globTool(searcher),
    grepTool(searcher),
    editTool,
    writeTool,
    moveTool(searcher),
    deleteTool(searcher),
    replaceTool(searcher),
    diffTool,
    gitTool,
    webFetchTool(),
  ];
}
