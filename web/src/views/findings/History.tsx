import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { capitalize, formatDate } from "@/lib/format";
import { runUrl } from "@/lib/urls";
import { Facts, Time } from "@/ui";
import { TRIAGE_WORDS } from "./finding";

const EXPLAINED = ["stale", "code gone", "to be rechecked", "unanchored"];

export function History({ detail }: { detail: Schemas["FindingDetail"] }) {
  const { finding, decision, lastReview, movedFrom, owners } = detail;
  const doubts = finding.labels.filter(({ name }) => EXPLAINED.includes(name));
  const doubtFacts = doubts.map(({ name, detail: why }) => [capitalize(name), capitalize(why ?? "")] as const);
  const reviewer = lastReview?.runId ? (
    <Link href={runUrl(lastReview.runId)}>{lastReview.model}</Link>
  ) : (
    lastReview?.model
  );
  return (
    <div className="findings-history" role="group" aria-label="History">
      <Facts
        facts={{
          Decision: decision ? <Decided decision={decision} finding={finding} /> : "None yet",
          ...Object.fromEntries(doubtFacts),
          "First reported": `${finding.mayBeOlder ? "On or before " : ""}${formatDate(finding.firstSeen)}`,
          "Moved from": movedFrom ? <span className="mono">{movedFrom}</span> : undefined,
          "Last review": lastReview ? (
            <>
              Of {finding.symbol ? <code>{finding.symbol}</code> : `the ${finding.level}`}, by {reviewer},{" "}
              <Time value={lastReview.reviewedAt} />
            </>
          ) : undefined,
          Owner: owners.length > 0 && owners.join(", "),
          Rule: <code>{finding.ruleId}</code>,
          Id: <code className="command">{finding.shortId}</code>,
        }}
      />
    </div>
  );
}

function Decided({ decision, finding }: { decision: Schemas["ShownDecision"]; finding: Schemas["ShownFinding"] }) {
  const { state, until, author, decidedAt, reason } = decision;
  return (
    <>
      <strong>
        {TRIAGE_WORDS[state].label}
        {until && ` until ${formatDate(until)}`}
      </strong>
      , by {author}, <Time value={decidedAt} />
      <p>{reason}</p>
      {state !== finding.state && <p className="muted">{capitalize(finding.triageNote ?? "")}</p>}
    </>
  );
}
