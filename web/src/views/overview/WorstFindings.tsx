import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { Badge, Card, EmptyState, Query, SeverityMark, Table, type Column } from "@/ui";
import { findingUrl } from "../findings/finding";

type Finding = Schemas["ListedFinding"];

const SHOWN = 6;

const COLUMNS: Column<Finding>[] = [
  { header: "Severity", width: "6.5rem", cell: ({ severity }) => <SeverityMark severity={severity} /> },
  {
    header: "Finding",
    cell: (finding) => (
      <span className="row">
        <Link href={findingUrl(finding)} className="plain-link truncate" title={finding.title}>
          {finding.title}
        </Link>
        {finding.fromEarlierVersion && <Badge title="The code changed after the review.">earlier version</Badge>}
      </span>
    ),
  },
  { header: "Kind", width: "6.5rem", cell: ({ kind }) => <span className="muted">{kind}</span> },
  {
    header: "Place",
    width: "31%",
    cell: ({ path, line }) => (
      <span className="overview-place truncate mono muted" title={path}>
        <bdi>{line == null ? path : `${path}:${line}`}</bdi>
      </span>
    ),
  },
];

export function WorstFindings() {
  const page = api.useQuery("get", "/api/findings", { params: { query: { limit: SHOWN } } });
  const total = page.data?.total;
  const all = total ? (
    <Link href="/findings" className="small">
      See {plural(total, "finding")}
    </Link>
  ) : undefined;
  return (
    <Card
      title="Worst findings"
      note="all kinds"
      actions={all}
      flush={Boolean(total) && !page.error}
      className="overview-findings"
    >
      <Query of={page}>
        {({ findings }) =>
          findings.length ? (
            <Table label="Worst findings, by severity" columns={COLUMNS} rows={findings} rowKey={(_, index) => index} />
          ) : (
            <EmptyState title="No finding counts">That says nothing about code that nobody has reviewed.</EmptyState>
          )
        }
      </Query>
    </Card>
  );
}
