import { SeverityMark } from "@/ui";
import { keyOf, type Finding } from "../findings/finding";
import { FindingBadges } from "../findings/FindingBadges";

interface WholeUnitFindingsProps {
  findings: Finding[];
  chosen: Finding | undefined;
  onFinding: (finding: Finding) => void;
}

/** The findings that count and have no line. They stand above the source, since no line may be guessed for them. */
export function WholeUnitFindings({ findings, chosen, onFinding }: WholeUnitFindingsProps) {
  if (!findings.length) return null;
  return (
    <ul className="code-whole plain-list" aria-label="Findings without a line">
      {findings.map((finding) => (
        <li key={keyOf(finding)}>
          <button
            type="button"
            className="row wrapping"
            aria-current={finding.fingerprint === chosen?.fingerprint}
            onClick={() => onFinding(finding)}
          >
            <SeverityMark severity={finding.severity} />
            <span className="wrap">{finding.title}</span>
            <span className="muted small wrap">in {finding.symbol ?? "this file"}, at no known line</span>
            <FindingBadges finding={finding} />
          </button>
        </li>
      ))}
    </ul>
  );
}
