import { sum } from "d3-array";
import type { Schemas } from "@/api/client";
import { formatNumber, formatPercent } from "@/lib/format";
import { Prose, type Column } from "@/ui";
import { FindingList, ListCard } from "@/views/parts";
import { FindingBadges } from "../findings/FindingBadges";

type Report = Schemas["ShownSensorReport"];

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

export function SensorReport({ report: { id, version, findings, notCovered } }: { report: Report }) {
  return (
    <>
      <FindingList
        title={`Findings of ${id}`}
        note={version}
        rows={findings}
        remark={(finding) => (
          <>
            <code className="muted">{finding.ruleId}</code> <FindingBadges finding={finding} />
          </>
        )}
      />
      <ListCard title={`Not checked by ${id}`} columns={MISSED} rows={Object.entries(notCovered)} />
    </>
  );
}
