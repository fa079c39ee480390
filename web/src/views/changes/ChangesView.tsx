import { GitCommitHorizontal } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatNumber, plural } from "@/lib/format";
import { changeUrl } from "@/lib/urls";
import { Card, EmptyState, Page, Query, Table, Time, type Column } from "@/ui";
import { Check } from "./Check";
import { resultCommit, titleOf, Verdict } from "./Verdict";
import "./changes.css";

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
  const overview = api.useQuery("get", "/api/overview");
  const changes = api.useQuery("get", "/api/changes");
  const history = `History of ${overview.data?.branch ?? "this commit"}`;
  return (
    <Page title="Changes" note="What your work in progress and the latest commits do to the standing review">
      <Query of={overview}>{({ commit, branch }) => commit && <Check branch={branch} />}</Query>
      <Query of={changes} loading="Comparing commits">
        {(rows) => (
          <>
            <Rows title={history} rows={rows.filter((row) => row.inHistory)} />
            <Rows
              title="Not in this branch"
              note="stored reviews of commits that were never merged here, or were squashed or rebased"
              rows={rows.filter((row) => !row.inHistory)}
            />
            {!rows.length && (
              <Card>
                <EmptyState icon={GitCommitHorizontal} title="There is no commit to compare yet" />
              </Card>
            )}
          </>
        )}
      </Query>
    </Page>
  );
}

function Rows({ title, note, rows }: { title: string; note?: string; rows: Row[] }) {
  if (!rows.length) return null;
  return (
    <Card title={title} note={note} flush className="changes-history">
      <Table label={title} columns={COLUMNS} rows={rows} rowKey={(row) => row.key} />
    </Card>
  );
}
