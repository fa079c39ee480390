import { keepPreviousData } from "@tanstack/react-query";
import { ListChecks, Pin, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { launcherUrl, runUrl, url, useUrlQuery } from "@/lib/urls";
import { KINDS, oneOf } from "@/lib/words";
import { Badge, Button, Card, EmptyState, LinkButton, Page, Query, Table, Time, type Column } from "@/ui";
import { costSum, tokensOf, tokenSum } from "@/views/parts";
import { UnreadableBaselines } from "./baselines";
import { Launcher, LEVEL_CHOICES } from "./Launcher";
import { Progress, RunState, scopeOf, titleOf, type Run } from "./progress";
import { ReportButton } from "./ReportButton";

const AT_FIRST = 100;
const AT_MOST = 1000;

export default function RunsView() {
  const [query, update] = useUrlQuery();
  const [limit, setLimit] = useState(AT_FIRST);
  const runs = api.useQuery(
    "get",
    "/api/runs",
    { params: { query: { limit } } },
    { placeholderData: keepPreviousData },
  );
  const actions = (
    <>
      <ReportButton />
      <LinkButton href={launcherUrl()} variant="primary" icon={Plus}>
        New run
      </LinkButton>
    </>
  );
  return (
    <Page title="Runs" actions={actions}>
      <UnreadableBaselines list={runs.data} />
      <Query of={runs}>
        {(list) => (
          <Card flush className="list-card runs-list">
            {list.runs.length ? (
              <Table label="Runs" columns={columns(list)} rows={list.runs} rowKey={(run) => run.runId} />
            ) : (
              <EmptyState icon={ListChecks} title="There has been no run yet">
                A new run shows its estimate before it starts. Runs from <code>quality review</code> appear here too.
              </EmptyState>
            )}
            {list.runs.length === AT_FIRST && limit === AT_FIRST && (
              <div className="table-foot">
                <Button small onClick={() => setLimit(AT_MOST)}>
                  Show older runs
                </Button>
              </div>
            )}
          </Card>
        )}
      </Query>
      {query.has("new") && (
        <Launcher
          initial={{
            paths: query.getAll("path"),
            kind: oneOf(KINDS, query.get("kind")) ?? "code",
            level: oneOf(LEVEL_CHOICES, query.get("level")) ?? "file",
            agent: query.get("agent") as Schemas["RunRequest"]["agent"],
            model: query.get("model"),
          }}
          onClose={() =>
            update({ new: null, path: null, kind: null, level: null, agent: null, model: null }, { replace: true })
          }
        />
      )}
    </Page>
  );
}

function columns({ baselines }: Schemas["RunList"]): Column<Run>[] {
  return [
    {
      header: "Run",
      cell: (run) => (
        <>
          <Link href={runUrl(run.runId)} className="list-link">
            {titleOf(run)}
          </Link>
          <span className="runs-scope truncate muted small" title={scopeOf(run)}>
            {scopeOf(run)}
          </span>
        </>
      ),
    },
    { header: "State", cell: (run) => <RunState run={run} /> },
    { header: "Units", width: "26%", cell: (run) => <Progress run={run} bar={run.state !== "done"} /> },
    {
      header: "Model",
      cell: (run) => <span className="wrap">{[...new Set(run.routes.map(({ model }) => model))].join(", ")}</span>,
    },
    {
      header: "Tokens",
      numeric: true,
      cell: (run) => tokenSum(tokensOf(run.usage), run.operationsWithoutUsage),
      sortBy: (run) => tokensOf(run.usage),
    },
    {
      header: "Cost",
      numeric: true,
      cell: (run) => costSum(run.cost, run.operationsWithoutPrice),
      sortBy: (run) => run.cost,
    },
    { header: "Started", numeric: true, cell: (run) => <Time value={run.createdAt} />, sortBy: (run) => run.createdAt },
    {
      header: "Baseline",
      hideHeader: true,
      numeric: true,
      cell: (run) =>
        baselines[run.kind] === run.runId ? (
          <Badge tone="accent">
            <Pin aria-hidden /> baseline
          </Badge>
        ) : (
          baselines[run.kind] &&
          run.finishedAt && (
            <Link href={url(runUrl(run.runId), { tab: "compare" })} className="list-link">
              Compare
            </Link>
          )
        ),
    },
  ];
}
