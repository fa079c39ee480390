import { useState } from "react";
import type { Schemas } from "@/api/client";
import { formatNumber } from "@/lib/format";
import { Badge, SeverityMark } from "@/ui";
import { PlaceLink, ShortList } from "@/views/parts";
import { keyOf } from "../findings/finding";
import { FindingBadges } from "../findings/FindingBadges";
import { ProblemAndFix } from "../findings/ProblemAndFix";
import { Triage } from "../findings/Triage";

type Finding = Schemas["ShownCheckedFinding"];

interface Props {
  title: string;
  findings: Finding[];
  /** They no longer stand, so there is nothing to open or to decide. */
  ended?: boolean;
}

export function CheckFindings({ title, findings, ended }: Props) {
  if (!findings.length) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span className="muted">{formatNumber(findings.length)}</span>
      </h3>
      <ShortList label={title} className="changes-findings" rows={findings}>
        {(finding) => <Item key={keyOf(finding)} finding={finding} ended={ended} />}
      </ShortList>
    </section>
  );
}

function Item({ finding, ended }: { finding: Finding; ended?: boolean }) {
  // One that fails the gate starts unfolded, and stays so when it is dismissed.
  const [startsOpen] = useState(finding.gates);
  return (
    <li>
      <details open={startsOpen}>
        <summary>
          <SeverityMark severity={finding.severity} />{" "}
          <span className={finding.counts && !ended ? "changes-title" : "muted"}>{finding.title}</span>{" "}
          <span className="mono muted small">{finding.place}</span>{" "}
          {finding.gates && <Badge tone="danger">fails the gate</Badge>}{" "}
          {finding.wasThereBefore && <Badge title="This change did not bring it">was there before</Badge>}{" "}
          <FindingBadges finding={finding} />
        </summary>
        <div className="stack wrap">
          {finding.quote && <pre className="quoted">{finding.quote}</pre>}
          <ProblemAndFix finding={finding} />
          {!ended && (
            <>
              <p className="muted small">
                <PlaceLink path={finding.path} line={finding.line} place={finding.place} kind={finding.kind} /> ·{" "}
                <code title="Its fingerprint">{finding.shortId}</code>
              </p>
              <Triage finding={finding} />
            </>
          )}
        </div>
      </details>
    </li>
  );
}
