import { keepPreviousData } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { capitalize, formatNumber, plural } from "@/lib/format";
import { runUrl, useUrlQuery } from "@/lib/urls";
import { oneOf } from "@/lib/words";
import { Card, EmptyState, Notice, Page, Query, Segmented, type Column } from "@/ui";
import { Figures, ListCard, tokenSum } from "@/views/parts";
import { Bars, Columns, MEASURES, PERIODS } from "./charts";
import { Quota } from "./Quota";
import "./usage.css";

type Report = Schemas["UsageReport"];

const GROUPINGS = ["day", "month", "model", "kind", "run"] as const;
const SHOWN = ["cost", "tokens"] as const;

export default function UsageView() {
  const [query, update] = useUrlQuery();
  const by = oneOf(GROUPINGS, query.get("by")) ?? "day";
  const usage = api.useQuery("get", "/api/usage", { params: { query: { by } } }, { placeholderData: keepPreviousData });
  const show = oneOf(SHOWN, query.get("show")) ?? (usage.data?.total.cost === null ? "tokens" : "cost");
  const choices = (
    <>
      <Segmented label="Measure" options={SHOWN} value={show} onChange={(show) => update({ show })} />
      <Segmented label="Group by" options={GROUPINGS} value={by} onChange={(by) => update({ by })} />
    </>
  );
  return (
    <Page title="Usage" note="From the ledger, at list prices" actions={choices}>
      <div className="with-aside">
        <div className="stack usage-ledger">
          <Query of={usage}>{(report) => <Ledger report={report} show={show} />}</Query>
        </div>
        <Quota />
      </div>
    </Page>
  );
}

function Ledger({ report, show }: { report: Report; show: keyof typeof MEASURES }) {
  const { by, rows, total } = report;
  const runs = api.useQuery("get", "/api/runs", {}, { enabled: by === "run" });
  const gaps = [
    total.callsWithoutUsage && `${plural(total.callsWithoutUsage, "call")} reported no usage.`,
    total.callsWithoutPrice && `${plural(total.callsWithoutPrice, "call has", "calls have")} no known price.`,
    report.refusedCalls && `Left out: ${plural(report.refusedCalls, "call")} that the provider turned down at no cost.`,
    report.skippedLines && `${plural(report.skippedLines, "line")} of the ledger could not be read.`,
  ].filter(Boolean);
  const notice = gaps.length > 0 && <Notice>{gaps.join(" ")}</Notice>;
  if (!rows.length) {
    return (
      <>
        <Card>
          <EmptyState icon={ChartColumn} title="The ledger has no calls">
            Every call that may have cost something is listed here.
          </EmptyState>
        </Card>
        {notice}
      </>
    );
  }
  const legend = ["input", "output"].map((part) => (
    <span key={part} className="mark muted small">
      <span className={`usage-swatch usage-${part}`} /> {part}
    </span>
  ));
  const measure = MEASURES[show];
  const inTime = by === "day" || by === "month";
  return (
    <>
      <Card>
        <Figures
          figures={{
            "Total cost": MEASURES.cost.text(total),
            "Input tokens": tokenSum(total.inputTokens, total.callsWithoutUsage),
            "Output tokens": tokenSum(total.outputTokens, total.callsWithoutUsage),
            Calls: formatNumber(total.calls),
          }}
        />
      </Card>
      {notice}
      <Card
        title={`${capitalize(show)} by ${by}`}
        note={inTime && `the ${PERIODS[by]} ${by}s up to the last call, in UTC`}
        actions={show === "tokens" && legend}
      >
        {inTime ? <Columns rows={rows} measure={measure} by={by} /> : <Bars rows={rows} measure={measure} />}
      </Card>
      <ListCard
        key={by}
        title={`${capitalize(by)}s`}
        columns={columns(by, new Set(runs.data?.runs.map((run) => run.runId)))}
        rows={inTime || by === "run" ? rows.toReversed() : rows}
      />
    </>
  );
}

/** The calls that judged a change have a run's id too, but there is no run to open. */
function columns(by: Report["by"], runs: Set<string>): Column<Schemas["UsageRow"]>[] {
  return [
    {
      header: capitalize(by),
      cell: ({ key }) =>
        by === "run" && runs.has(key) ? (
          <Link href={runUrl(key)} className="list-link">
            {key}
          </Link>
        ) : (
          <span className="wrap">{key}</span>
        ),
    },
    { header: "Calls", numeric: true, cell: (row) => formatNumber(row.calls) },
    { header: "Input", numeric: true, cell: (row) => tokenSum(row.inputTokens, row.callsWithoutUsage) },
    { header: "Of it cached", numeric: true, cell: (row) => tokenSum(row.cachedInputTokens, row.callsWithoutUsage) },
    { header: "Output", numeric: true, cell: (row) => tokenSum(row.outputTokens, row.callsWithoutUsage) },
    { header: "Cost", numeric: true, cell: MEASURES.cost.text },
  ];
}
