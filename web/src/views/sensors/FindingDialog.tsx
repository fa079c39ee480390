import { api, type Schemas } from "@/api/client";
import { codeUrl, unitId } from "@/lib/urls";
import { Dialog, Facts, LinkButton, Notice, Prose, Query, SeverityMark, Time } from "@/ui";
import { CodeExcerpt, ReviewerText } from "@/views/parts";
import { FindingBadges } from "../findings/FindingBadges";
import { Triage } from "../findings/Triage";

interface FindingDialogProps {
  fingerprint: string;
  results: Schemas["SensorResult"][];
  onClose: () => void;
}

export function FindingDialog({ fingerprint, results, onClose }: FindingDialogProps) {
  const named = (finding: Schemas["ShownFinding"]) => finding.fingerprint === fingerprint;
  const result = results.find(({ report }) => report.findings.some(named));
  const finding = result?.report.findings.find(named);
  if (!result || !finding) {
    return (
      <Dialog title="This finding is not there" onClose={onClose}>
        The last scans did not report it.
      </Dialog>
    );
  }
  const { path, line, endLine, kind, title, description, recommendation } = finding;
  const hasChanged = result.changed.includes(path);
  const isPlaced = !hasChanged && line != null;
  const footer = isPlaced && (
    <LinkButton href={codeUrl({ unit: unitId({ level: "file", path }), kind, line })}>Open the file</LinkButton>
  );
  return (
    <Dialog title={`Finding of ${result.report.id}`} wide onClose={onClose} footer={footer}>
      <div className="stack wrap">
        <h3>
          <SeverityMark severity={finding.severity} /> <Prose text={title} /> <FindingBadges finding={finding} />
        </h3>
        <Facts
          facts={{
            Place: <span className="mono">{finding.place}</span>,
            Problem: description !== title && <ReviewerText text={description} />,
            Fix: <ReviewerText text={recommendation} />,
            Rule: <code>{finding.ruleId}</code>,
            Id: <code>{finding.shortId}</code>,
            Scanned: <Time value={result.report.scannedAt} />,
          }}
        />
        {hasChanged && (
          <Notice tone="warning">The file has changed since. Run the sensor again for today's line.</Notice>
        )}
        {isPlaced && <Excerpt path={path} line={line} endLine={endLine ?? line} />}
        {kind === "security" && <Triage key={fingerprint} finding={finding} />}
      </div>
    </Dialog>
  );
}

function Excerpt({ path, line, endLine }: { path: string; line: number; endLine: number }) {
  const excerpt = api.useQuery("get", "/api/source/excerpt", { params: { query: { path, line, end: endLine } } });
  return (
    <Query of={excerpt}>
      {(data) => (data ? <CodeExcerpt excerpt={data} marked /> : <p className="muted">This line cannot be shown.</p>)}
    </Query>
  );
}
