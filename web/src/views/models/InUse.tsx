import { Bot } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { launcherUrl } from "@/lib/urls";
import { KINDS, LEVELS } from "@/lib/words";
import { Card, EmptyState, Query, Table, type Column } from "@/ui";
import { Launch, priceColumns, tokens, unknown } from "./cells";

type Row = Schemas["ModelInUse"];

/** "code, performance: file, namespace", with one line for the kinds that have the same levels. */
function describeReviews({ reviews }: Row): string[] {
  if (KINDS.every((kind) => reviews[kind]?.length === LEVELS.length)) return ["every review"];
  const kindsByLevels = new Map<string, string[]>();
  for (const [kind, levels] of Object.entries(reviews)) {
    const named = levels.length === LEVELS.length ? "every level" : levels.join(", ");
    kindsByLevels.set(named, [...(kindsByLevels.get(named) ?? []), kind]);
  }
  return [...kindsByLevels].map(([levels, kinds]) => `${kinds.join(", ")}: ${levels}`);
}

/** A review that the settings give to this model, at file level if there is one. */
function launcherFor({ reviews }: Row): string {
  const kind = KINDS.find((one) => reviews[one]?.includes("file"));
  if (kind) return launcherUrl({ kind, level: "file" });
  const other = KINDS.find((one) => reviews[one]) ?? "code";
  return launcherUrl({ kind: other, level: reviews[other]?.[0] });
}

const COLUMNS: Column<Row>[] = [
  { header: "Model", cell: ({ model }) => <strong className="wrap">{model}</strong> },
  { header: "Agent", cell: (row) => row.agent },
  { header: "Tier", cell: (row) => row.tier ?? unknown },
  { header: "Thinking level", cell: (row) => row.thinking ?? <span className="muted">its default</span> },
  { header: "Used for", cell: (row) => describeReviews(row).map((line) => <div key={line}>{line}</div>) },
  { header: "Context", numeric: true, cell: (row) => tokens(row.contextTokens) },
  ...priceColumns<Row>(
    (row) => row.price?.sizes,
    (row) => row.isFree,
  ),
  {
    header: "Action",
    hideHeader: true,
    numeric: true,
    cell: (row) => <Launch href={launcherFor(row)} model={row.model} />,
  },
];

export function InUse() {
  return (
    <Query of={api.useQuery("get", "/api/models/in-use")}>
      {(rows) => (
        <Card title="In use" note="What your settings choose, unless a run names another model." flush>
          {rows.length ? (
            <Table label="Models in use" columns={COLUMNS} rows={rows} rowKey={(_, index) => index} />
          ) : (
            <EmptyState icon={Bot} title="No agent was found">
              <code>quality doctor</code> says what is missing. The models of the agent <code>local</code> run on this
              machine.
            </EmptyState>
          )}
        </Card>
      )}
    </Query>
  );
}
