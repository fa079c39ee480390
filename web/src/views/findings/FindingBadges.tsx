import { formatDate } from "@/lib/format";
import { Badge } from "@/ui";
import type { Finding, Row } from "./finding";

const TONES: Partial<Record<string, "accent" | "warning">> = { accepted: "accent", "to be rechecked": "warning" };

export function FindingBadges({ finding }: { finding: Pick<Finding, "labels" | "state" | "until"> }) {
  return finding.labels.map(({ name, detail }) => (
    <Badge key={name} tone={TONES[name]} title={detail ?? undefined}>
      {name}
      {name === finding.state && finding.until && ` until ${formatDate(finding.until)}`}
    </Badge>
  ));
}

export function RowBadges({ row }: { row: Row }) {
  return <FindingBadges finding={{ ...row, labels: (row.labels ?? []).map((name) => ({ name })) }} />;
}
