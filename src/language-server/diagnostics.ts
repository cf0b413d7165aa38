import {
  CodeActionKind,
  DiagnosticSeverity,
  type CodeAction,
  type Diagnostic,
  type Range,
} from 'vscode-languageserver';
import type { Problem } from '../roster/definitions';
import { rangeOf, type OpenFile } from './open-file';

const problemsIn = (open: OpenFile) => open.problems.filter(({ file }) => file === open.file);

const diagnosticOf = (open: OpenFile, { span = [0, 0], severity, message }: Problem): Diagnostic => ({
  range: rangeOf(open, span),
  severity: severity === 'error' ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
  source: 'Baton',
  message,
});

export const diagnostics = (open: OpenFile): Diagnostic[] => problemsIn(open).map((each) => diagnosticOf(open, each));

export function quickFixes(open: OpenFile, { start, end }: Range): CodeAction[] {
  const { document } = open;
  const [from, to] = [document.offsetAt(start), document.offsetAt(end)];
  return problemsIn(open).flatMap((problem) => {
    const { span, fix } = problem;
    if (!span || fix === undefined || span[1] < from || span[0] > to) return [];
    return {
      title: `Change to "${fix}"`,
      kind: CodeActionKind.QuickFix,
      isPreferred: true,
      diagnostics: [diagnosticOf(open, problem)],
      edit: { changes: { [document.uri]: [{ range: rangeOf(open, span), newText: fix }] } },
    };
  });
}
