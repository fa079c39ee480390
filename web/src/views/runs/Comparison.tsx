import { Pin } from "lucide-react";
import { Link } from "wouter";
import { api } from "@/api/client";
import { formatNumber, formatTime, plural } from "@/lib/format";
import { runUrl, useUrlQuery } from "@/lib/urls";
import { Card, EmptyState, Notice, Query, SelectField } from "@/ui";
import { Figures, FindingList, GradeMoves } from "@/views/parts";
import { levelOf, scopeOf, type Run } from "./progress";

const ONLY_IN_OLDER = "Nothing is said about findings there.";
const ONLY_IN_NEWER = "Findings there count as new.";

/** With the pinned baseline, or with any other run of the kind. */
export function Comparison({ run }: { run: Run }) {
  const [query, update] = useUrlQuery();
  const list = api.useQuery("get", "/api/runs");
  return (
    <Query of={list}>
      {({ runs, baselines, unreadableBaselines }) => {
        const pinned = baselines[run.kind] === run.runId ? undefined : baselines[run.kind];
        const baseline = query.get("baseline") ?? pinned;
        const others = runs.filter((other) => other.kind === run.kind && other.finishedAt && other.runId !== run.runId);
        return (
          <div className="stack">
            <SelectField
              label="Compare with"
              className="runs-baseline"
              value={query.get("baseline") ?? ""}
              onChange={(event) => update({ baseline: event.target.value })}
            >
              <option value="">{pinned ? "The pinned baseline" : "Choose a run"}</option>
              {others.map((other) => (
                <option key={other.runId} value={other.runId}>
                  {formatTime(other.createdAt)} · {levelOf(other)} · {scopeOf(other)} · {other.state}
                </option>
              ))}
            </SelectField>
            {baseline ? (
              <Differences run={run} baseline={baseline} />
            ) : (
              !unreadableBaselines[run.kind] && (
                <EmptyState
                  icon={Pin}
                  title={baselines[run.kind] ? "This run is the baseline" : "No baseline is pinned"}
                >
                  Other {run.kind} runs are compared with the pinned one, unless you choose another above.
                </EmptyState>
              )
            )}
          </div>
        );
      }}
    </Query>
  );
}

function Differences({ run, baseline }: { run: Run; baseline: string }) {
  const params = { path: { run_id: run.runId }, query: { baseline } };
  return (
    <Query of={api.useQuery("get", "/api/runs/{run_id}/compare", { params })}>
      {({ compared, grades, new: added, resolved, onlyInBaseline, onlyInRun, unknown = 0, ...sides }) => (
        <>
          <p>
            The baseline is run{" "}
            <Link href={runUrl(sides.baseline)} className="wrap">
              {sides.baseline}
            </Link>
            , which ended {formatTime(sides.baselineEndedAt)}.
          </p>
          {sides.baselineIsNewer && (
            <Notice tone="warning">
              <strong>The baseline is newer than this run.</strong> What follows is the change from this run to the
              baseline.
            </Notice>
          )}
          <Card>
            <Figures
              figures={{
                "Graded in both": formatNumber(compared),
                Lower: formatNumber(grades.filter((move) => move.after < move.before).length),
                Higher: formatNumber(grades.filter((move) => move.after > move.before).length),
                "New findings": formatNumber(added.length),
                Resolved: formatNumber(resolved.length),
              }}
            />
          </Card>
          {onlyInBaseline > 0 && (
            <Notice>
              {plural(onlyInBaseline, "unit has", "units have")} a grade only in the baseline.{" "}
              {sides.baselineIsNewer ? ONLY_IN_NEWER : ONLY_IN_OLDER}
            </Notice>
          )}
          {onlyInRun > 0 && (
            <Notice>
              {plural(onlyInRun, "unit has", "units have")} a grade only in this run.{" "}
              {sides.baselineIsNewer ? ONLY_IN_OLDER : ONLY_IN_NEWER}
            </Notice>
          )}
          {unknown > 0 && (
            <Notice>
              Left out: {plural(unknown, "unit", "units")} that had a fresh review then, of which this clone has no
              record.
            </Notice>
          )}
          <GradeMoves moves={grades.map((move) => ({ ...move, kind: run.kind }))} />
          <FindingList title="New findings" rows={added} />
          <FindingList title="Resolved findings" rows={resolved} />
        </>
      )}
    </Query>
  );
}
