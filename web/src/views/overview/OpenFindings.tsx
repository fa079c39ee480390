import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatNumber, plural } from "@/lib/format";
import { url } from "@/lib/urls";
import { KINDS, noneReviewed } from "@/lib/words";
import { Card, Query, SeverityMark } from "@/ui";
import { SeverityCounts } from "@/views/parts";
import { FindingRows } from "./FindingRows";

type Open = Schemas["OpenFindings"];
type Coverages = Schemas["Overview"]["coverage"];

export const useOpenFindings = () => api.useQuery("get", "/api/overview/findings");

export function OpenFindings({ coverage }: { coverage: Coverages }) {
  const query = useOpenFindings();
  const total = query.data?.open.total;
  const all = total ? (
    <Link href="/findings" className="small">
      See {plural(total, "finding")}
    </Link>
  ) : undefined;
  return (
    <Card title="Open findings" note="all kinds" actions={all} className="overview-wide">
      <Query of={query}>
        {(found) => (
          <div className="stack">
            <div className="overview-headline">
              <Headline severity="critical" found={found} />
              <Headline severity="high" found={found} />
              <Others found={found} />
            </div>
            <FindingRows label="Worst findings" findings={found.open.worst} />
            <p className="muted small">
              {describeCoverage(coverage)} {!found.open.total && "Nothing is known of code that nobody has reviewed."}
            </p>
          </div>
        )}
      </Query>
    </Card>
  );
}

function Headline({ severity, found }: { severity: "critical" | "high"; found: Open }) {
  const count = found.open.severities[severity] ?? 0;
  const oldest = found.ages.find((row) => row.severity === severity)?.oldest;
  return (
    <Link href={url("/findings", { severity })} className="overview-figure plain-link" data-severity={severity}>
      <strong className={count ? undefined : "muted"}>{formatNumber(count)}</strong>{" "}
      <span>
        <SeverityMark severity={severity} />{" "}
        {oldest && oldest.days > 0 && (
          <span className="muted small">
            oldest {oldest.atLeast && "at least "}
            {plural(oldest.days, "day")}
          </span>
        )}
      </span>
    </Link>
  );
}

function Others({ found: { open, toRecheck, unanchored } }: { found: Open }) {
  const { medium, low, info } = open.severities;
  return (
    <div>
      <SeverityCounts counts={{ medium, low, info }} />
      <div className="row wrapping muted small">
        {toRecheck > 0 && (
          <span title="Their code was edited after the review. They count until a reviewer withdraws them.">
            {formatNumber(toRecheck)} to be rechecked
          </span>
        )}
        {toRecheck > 0 && unanchored > 0 && "·"}
        {unanchored > 0 && (
          <span title="Their quote was not found in the code. They have no line, and they count.">
            {formatNumber(unanchored)} unanchored
          </span>
        )}
      </div>
    </div>
  );
}

function describeCoverage(coverages: Coverages): string {
  const parts = KINDS.flatMap((kind) => {
    const coverage = coverages[kind];
    if (!coverage || noneReviewed(coverage)) return [];
    return `${formatNumber(coverage.states.fresh ?? 0)} of ${plural(coverage.units, "file")} for ${kind}`;
  });
  return parts.length ? `With a fresh review: ${parts.join(", ")}.` : "No file has a review of its own.";
}
