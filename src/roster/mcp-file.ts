import { findNodeAtLocation, parse, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { foreignServers, type ServerEntry } from './servers';
import { Site, type SourceFile } from './source-file';
import { isRecord } from './yaml';

/** Reads `.vscode/mcp.json` or `.mcp.json`. Both may have comments and trailing commas. */
export function readMcpFile(file: SourceFile): ServerEntry[] {
  const errors: ParseError[] = [];
  const data: unknown = parse(file.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const cause = printParseErrorCode(error.error)
      .replaceAll(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    file.report(
      'error',
      [error.offset, error.offset + error.length],
      `This is not valid JSON (${cause}), so its servers are left out.`,
    );
    return [];
  }
  const tree = parseTree(file.text);
  file.locate = (path, key) => {
    const value = tree && findNodeAtLocation(tree, [...path]);
    const node = key ? value?.parent?.children?.[0] : value;
    return node ? [node.offset, node.offset + node.length] : [0, 0];
  };
  if (!isRecord(data)) return [];
  return ['servers', 'mcpServers'].flatMap((key) => foreignServers(data[key], new Site(file, [key])));
}
