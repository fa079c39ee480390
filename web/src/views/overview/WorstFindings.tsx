import { Link } from "wouter";
import { api } from "@/api/client";
import { plural } from "@/lib/format";
import { Card, EmptyState, Query, SeverityMark, Table, type Column } from "@/ui";
import { findingUrl, type Finding } from "../findings/finding";
import { FindingBadges } from "../findings/FindingBadges";
import { Place } from "../findings/Place";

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
        <FindingBadges finding={finding} />
      </span>
    ),
  },
  { header: "Kind", width: "6.5rem", cell: ({ kind }) => <span className="muted">{kind}</span> },
  { header: "Place", width: "31%", cell: (finding) => <Place finding={finding} /> },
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
