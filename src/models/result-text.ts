import { textOf, type ToolResultBlock } from '../protocol/conversation';

/** A tool result's text, for an API that has no flag for errors and may refuse an empty result. */
export const resultText = ({ content, is_error }: ToolResultBlock): string =>
  `${is_error ? 'Error: ' : ''}${textOf(content) || '(no text)'}`;
