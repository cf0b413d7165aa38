const LIST_ITEM = /^ {0,3}([-*+]|\d+[.)])(\s|$)/m;
const FENCE = /^ *(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?![^\n]*`)|~{3,})(.*)$/gm;
/** A link's or a footnote's definition, which other pieces may refer to, or HTML, which may span blank lines. */
const REACHES_ACROSS = /^ {0,3}(\[[^\]\n]+\]:|<)/m;

/** Cuts Markdown at blank lines outside code and lists, so that only the last piece of a growing text is parsed again. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let openFence: string | undefined;
  for (const piece of text.split(/(?<=\n\n)(?=\S)/)) {
    const continues = openFence ?? (piece.search(LIST_ITEM) === 0 && LIST_ITEM.test(pieces.at(-1) ?? ''));
    pieces.push(continues ? `${pieces.pop()}${piece}` : piece);
    for (const [, fence = '', rest = ''] of piece.matchAll(FENCE)) {
      if (openFence === undefined) openFence = fence;
      else if (fence.startsWith(openFence) && !rest.trim()) openFence = undefined;
    }
  }
  return pieces;
}

/** Whether its pieces read the same as the whole. */
export const readsInPieces = (text: string): boolean => !REACHES_ACROSS.test(text);
