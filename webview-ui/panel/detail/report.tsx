import type { Report } from '../../../src/protocol/plan';
import type { Progress } from '../../../src/protocol/progress';
import { FileLink, Notice } from '../../shared/controls';
import { Markdown } from '../../shared/markdown';
import { StatusIcon, statusLabel } from '../../shared/status';
import { Fields } from '../../shared/transcript/content';
import { Bullets, Section } from './parts';

/** How it ended, and what the agent says of its own work. */
export function ReportView({ status, cause, report }: { status: Progress; cause?: string; report?: Report }) {
  const standing = (
    <span className="row small">
      <StatusIcon status={status} />
      {statusLabel(status)}
    </span>
  );
  return (
    <div className="stack">
      <Section title={report ? 'Report' : 'Outcome'} aside={standing}>
        {cause && cause !== report?.summary && <p className="plain">{cause}</p>}
        {report && <Markdown text={report.summary} />}
      </Section>
      {report?.needs && <Notice severity="warning">It needs: {report.needs}</Notice>}
      {report?.result !== undefined && (
        <Section title="Result">
          <Fields value={report.result} />
        </Section>
      )}
      {Boolean(report?.findings?.length) && (
        <Section title="Findings">
          <ul className="bullets">
            {report?.findings?.map(({ path, line, message }, index) => (
              <li key={index}>
                <FileLink path={path} line={line} /> {message}
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Bullets title="Gaps" items={report?.gaps} />
      {report?.chosen && <Section title="Chosen member">{report.chosen}</Section>}
      <Bullets title="Dissent" items={report?.dissent} />
    </div>
  );
}
