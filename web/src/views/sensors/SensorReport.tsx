import { sum } from "d3-array";
import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { formatNumber, formatPercent, formatTime } from "@/lib/format";
import { url } from "@/lib/urls";
import { Badge, Prose, SeverityMark, type Column } from "@/ui";
import { ListCard } from "@/views/parts";
import { FindingBadges } from "../findings/FindingBadges";

type Report = Schemas["ShownSensorReport"];
type Finding = Schemas["ShownFinding"];

/** What a scan found always comes with what it covered. */
export function summaryOf({ summary, suppressed, lineCoverage }: Report): string {
  const files = Object.values(lineCoverage);
  return [
    summary,
    suppressed && `${formatNumber(suppressed)} suppressed`,
    files.length && `${formatPercent(sum(files, (file) => file.run) / sum(files, (file) => file.lines))} of lines run`,
  ]
    .filter(Boolean)
    .join("; ");
}

export const MISSED: Column<[string, string]>[] = [
  { header: "File", cell: ([path]) => <span className="mono wrap">{path}</span> },
  { header: "Why", cell: ([, why]) => <Prose text={why} /> },
];

export function SensorReport({ result: { report, changed } }: { result: Schemas["SensorResult"] }) {
  const { id, version, scannedAt, findings, notCovered } = report;
  const changedFiles = new Set(changed);
  const columns: Column<Finding>[] = [
    { header: "Severity", width: "7rem", cell: ({ severity }) => <SeverityMark severity={severity} /> },
    {
      header: "Finding",
      cell: (finding) => (
        <span className="wrap">
          <Link href={addressOf(finding)} className="list-link">
            <Prose text={finding.title} />
          </Link>{" "}
          <code className="muted">{finding.ruleId}</code> <FindingBadges finding={finding} />
        </span>
      ),
    },
    {
      header: "Place",
      width: "34%",
      cell: (finding) => (
        <>
          <Link href={addressOf(finding)} className="plain-link mono wrap">
            {finding.place}
          </Link>{" "}
          {changedFiles.has(finding.path) && <Badge tone="warning">changed since</Badge>}
        </>
      ),
    },
  ];
  return (
    <div className="sensors-report">
      <ListCard
        title={`Findings of ${id}`}
        note={`version ${version} · ${formatTime(scannedAt)}`}
        columns={columns}
        rows={findings}
      />
      <ListCard title={`Not checked by ${id}`} columns={MISSED} rows={Object.entries(notCovered)} />
    </div>
  );
}

/** A result opens in this view. The Code view shows what a review holds, which may be of another scan or of none. */
const addressOf = (finding: Finding) => url("/sensors", { finding: finding.fingerprint });
