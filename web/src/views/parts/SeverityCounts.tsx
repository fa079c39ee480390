import { formatNumber } from "@/lib/format";
import { SEVERITIES, type Severity } from "@/lib/words";
import { SeverityMark } from "@/ui";

export type Severities = Partial<Record<Severity, number>>;

export const severitiesIn = (counts: Severities) => SEVERITIES.filter((severity) => counts[severity]);

/** "2 critical, 5 high". */
export function describeSeverities(counts: Severities): string {
  return severitiesIn(counts)
    .map((severity) => `${formatNumber(counts[severity])} ${severity}`)
    .join(", ");
}

/** Each severity that has findings, with their number. `compact` leaves the words to the tooltip. */
export function SeverityCounts({ counts, compact }: { counts: Severities; compact?: boolean }) {
  return (
    <span className="severity-counts">
      {severitiesIn(counts).map((severity) => (
        <span key={severity} className="mark">
          <SeverityMark severity={severity} compact={compact} />{" "}
          <strong className="number">{formatNumber(counts[severity])}</strong>{" "}
        </span>
      ))}
    </span>
  );
}
