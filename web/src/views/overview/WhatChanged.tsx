import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatDate, formatNumber } from "@/lib/format";
import { runUrl } from "@/lib/urls";
import { noneReviewed } from "@/lib/words";
import { Card, Notice, Prose, Query } from "@/ui";
import { SeverityCounts } from "@/views/parts";
import { FindingRows } from "./FindingRows";
import { useOpenFindings } from "./OpenFindings";

const EACH = 3;

export function WhatChanged({ coverage }: { coverage: Schemas["Overview"]["coverage"] }) {
  const query = api.useQuery("get", "/api/overview/baselines");
  const isReviewed = ({ kind }: Schemas["MissingBaseline"]) => coverage[kind] && !noneReviewed(coverage[kind]);
  return (
    <Card title="What changed" note={query.data?.baselines.length ? "since the baseline" : undefined}>
      <Query of={query} loading="Comparing">
        {({ baselines, missing, ...since }) => (
          <div className="stack">
            {baselines.length > 0 ? (
              <>
                <Sample name="new" sample={since.new} most={EACH} />
                <Sample name="fixed" sample={since.fixed} most={EACH} ended />
              </>
            ) : (
              <Recent />
            )}
            {missing
              .filter(({ problem }) => problem)
              .map(({ kind, problem }) => (
                <Notice key={kind} tone="warning">
                  The {kind} baseline cannot be read. <Prose text={problem ?? ""} /> Restore it from git, or{" "}
                  <Link href="/runs">pin another run</Link>.
                </Notice>
              ))}
            <div className="muted small">
              {baselines.map((baseline) => (
                <Baseline key={baseline.kind} baseline={baseline} />
              ))}
              <Unpinned missing={missing.filter((one) => !one.problem && isReviewed(one))} />
            </div>
          </div>
        )}
      </Query>
    </Card>
  );
}

/** With no baseline, a finding's age is all that tells of a change. */
function Recent() {
  return (
    <Query of={useOpenFindings()}>
      {({ recent, recentDays }) => <Sample name={`found in the last ${recentDays} days`} sample={recent} />}
    </Query>
  );
}

interface SampleProps {
  name: string;
  sample: Schemas["FindingSample"];
  most?: number;
  ended?: boolean;
}

function Sample({ name, sample: { total, severities, worst }, most, ended }: SampleProps) {
  return (
    <div role="group" aria-label={name}>
      <div className="overview-sample">
        <span>
          <strong className="number">{formatNumber(total)}</strong> {name}
        </span>{" "}
        <SeverityCounts counts={severities} compact />
      </div>
      <FindingRows label={`The worst ${name}`} findings={worst.slice(0, most)} brief ended={ended} />
    </div>
  );
}

const ALSO = [
  ["newOutsideBaseline", "new in code that it did not cover"],
  ["reopened", "reopened"],
  ["dismissed", "dismissed or refuted"],
  ["unaccounted", "missing, but not known to be fixed"],
] as const;

function Baseline({ baseline }: { baseline: Schemas["BaselineChange"] }) {
  const also = ALSO.filter(([name]) => baseline[name]).map(
    ([name, words]) => `${formatNumber(baseline[name])} ${words}`,
  );
  return (
    <p>
      Since the <Link href={runUrl(baseline.runId)}>{baseline.kind} baseline</Link> of {formatDate(baseline.endedAt)}
      {also.length > 0 && `: ${also.join("; ")}`}.
    </p>
  );
}

function Unpinned({ missing }: { missing: Schemas["MissingBaseline"][] }) {
  if (!missing.length) return null;
  return (
    <p>
      <Link href="/runs">Pin a run</Link> as the {missing.map(({ kind }) => kind).join(" or ")} baseline to see what is
      new and what was fixed there.
    </p>
  );
}
