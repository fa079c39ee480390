import { api, type Schemas } from "@/api/client";
import { formatDate, formatNumber, UNKNOWN } from "@/lib/format";
import { Badge, Card, Page, Query, Table, type Column } from "@/ui";

type Row = Schemas["ModelRow"];

const TIERS = ["light", "balanced", "frontier"];
const unknown = <span className="muted">{UNKNOWN}</span>;
// Rates such as $0.125 are exact, and rounding them to cents would misquote them.
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });

function rate(header: string, field: "input" | "cacheRead" | "output"): Column<Row> {
  return {
    header,
    numeric: true,
    sortBy: (row) => row.price?.rates[0]?.[field],
    cell: ({ price }) => {
      const [usual, ...longer] = price?.rates.map((rates) => rates[field]) ?? [];
      if (usual == null) return unknown;
      return (
        <>
          {dollars.format(usual)}
          {longer.map((value, index) => (
            <div key={index} className="muted small">
              {value == null ? UNKNOWN : dollars.format(value)}
            </div>
          ))}
        </>
      );
    },
  };
}

const COLUMNS: Column<Row>[] = [
  {
    header: "Model",
    sortBy: (row) => row.model,
    cell: ({ model, retired, status, lifecycle, note }) => (
      <div className="wrap">
        <strong>{model}</strong>{" "}
        {retired ? <Badge tone="warning">retired</Badge> : status !== "selectable" && <Badge>{status}</Badge>}
        <div className="muted small">{[lifecycle, note].filter(Boolean).join(". ")}</div>
      </div>
    ),
  },
  { header: "Agent", sortBy: (row) => row.agent, cell: (row) => row.agent },
  { header: "Tier", sortBy: (row) => (row.tier ? TIERS.indexOf(row.tier) : null), cell: (row) => row.tier ?? unknown },
  {
    header: "Thinking levels",
    cell: (row) => (row.thinkingLevels ? row.thinkingLevels.join(", ") || "none" : unknown),
  },
  { header: "Default for", cell: (row) => row.defaultFor.join(", ") },
  {
    header: "Prompt tokens",
    numeric: true,
    cell: ({ price }) =>
      price?.rates.map(({ minPromptTokens: from }, index) =>
        from ? (
          <div key={index} className="muted small">
            over {formatNumber(from - 1)}
          </div>
        ) : (
          <div key={index} className="muted">
            {price.rates[1] ? `up to ${formatNumber((price.rates[1].minPromptTokens ?? 1) - 1)}` : "any"}
          </div>
        ),
      ),
  },
  rate("Input", "input"),
  rate("Cached", "cacheRead"),
  rate("Output", "output"),
];

const SCORES: Column<Row> = {
  header: "Published scores",
  cell: (row) =>
    row.scores.map(({ benchmark, thinking, score, publishedAt, sourceUrl }, index) => (
      <div key={index} className="small" title={sourceUrl ?? undefined}>
        <strong className="number">{score}</strong> {benchmark}
        <span className="muted">
          {thinking && `, ${thinking}`}, {formatDate(publishedAt)}
        </span>
      </div>
    )),
};

function priceNote(rows: Row[]): string {
  const prices = rows.flatMap((row) => row.price ?? []);
  const each = (texts: string[]) => [...new Set(texts)].join(", ");
  if (!prices.length) return "No price is known";
  const dates = each(prices.map((price) => formatDate(price.date)));
  return `List prices per million tokens on ${dates}, from ${each(prices.map((price) => price.source))}`;
}

export default function ModelsView() {
  const models = api.useQuery("get", "/api/models");
  return (
    <Page title="Models" note={models.isSuccess && priceNote(models.data)}>
      <Query of={models}>
        {(rows) => (
          <Card flush>
            <Table
              label="Models"
              columns={rows.some((row) => row.scores.length) ? [...COLUMNS, SCORES] : COLUMNS}
              rows={rows}
              rowKey={(row) => row.model}
            />
          </Card>
        )}
      </Query>
      <p className="muted">
        A run can name a model that is not listed. <code>quality models sync</code> fetches a newer catalog, with
        published benchmark scores.
      </p>
    </Page>
  );
}
