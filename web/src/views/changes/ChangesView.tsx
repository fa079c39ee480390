import { GitCommitHorizontal } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatNumber, plural } from "@/lib/format";
import { changeUrl } from "@/lib/urls";
import { Card, EmptyState, Page, Query, Table, Time, type Column } from "@/ui";
import { resultCommit, titleOf, Verdict } from "./Verdict";

type Row = Schemas["ChangeRow"];

function count(header: string, field: "files" | "new" | "resolved" | "newlyStale"): Column<Row> {
  return {
    header,
    numeric: true,
    cell: (row) => <span className={row[field] ? undefined : "muted"}>{formatNumber(row[field])}</span>,
    sortBy: (row) => row[field],
  };
}

const CAUSES = {
  "new-finding": "new finding",
  "worse-finding": "worse finding",
  "worse-sensor-verdict": "worse sensor verdict",
  "lost-authentication": "unguarded entry point",
  unreviewed: "unreviewed file",
};

const why = ({ causes }: Row) =>
  Object.entries(CAUSES)
    .flatMap(([cause, noun]) => (causes[cause] ? plural(causes[cause], noun) : []))
    .join(", ");

const COLUMNS: Column<Row>[] = [
  { header: "Commit", width: "6rem", cell: (row) => <code className="muted">{resultCommit(row.changeSet)}</code> },
  {
    header: "Change",
    width: "26%",
    cell: (row) => (
      <Link href={changeUrl(row.key)} className="list-link">
        {titleOf(row.changeSet)}
      </Link>
    ),
  },
  {
    header: "Verdict",
    cell: (row) => (
      <span className="row">
        <Verdict verdict={row.verdict} /> <span className="muted small">{why(row)}</span>
      </span>
    ),
    sortBy: (row) => row.verdict,
  },
  { header: "Judgement", cell: (row) => (row.judged ? "judged" : <span className="muted one-line">not run</span>) },
  count("Files", "files"),
  count("New findings", "new"),
  count("Resolved", "resolved"),
  count("Made stale", "newlyStale"),
  { header: "Committed", numeric: true, cell: (row) => <Time value={row.changeSet.committedAt} /> },
];

export default function ChangesView() {
  const changes = api.useQuery("get", "/api/changes");
  return (
    <Page title="Changes" note="What the latest commits, and each stored change review, did to the standing review">
      <Query of={changes} loading="Comparing commits">
        {(rows) => (
          <Card flush>
            {rows.length ? (
              <Table label="Changes" columns={COLUMNS} rows={rows} rowKey={(row) => row.key} />
            ) : (
              <EmptyState icon={GitCommitHorizontal} title="There is no commit to compare yet" />
            )}
          </Card>
        )}
      </Query>
    </Page>
  );
}
