import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { capitalize, formatNumber } from "@/lib/format";
import { codeUrl, url, useUrlQuery } from "@/lib/urls";
import type { Kind } from "@/lib/words";
import { CoverageBar, Grade, Mean, pageIn, Pager, Query, StateMark, Table, type Column } from "@/ui";
import { SensorGapsWithin } from "@/views/parts";
import { ReviewSummary } from "./ReviewSummary";
import { isBranch, LEVEL_ICONS, type Node, type Unit } from "./unit";
import { childrenQuery } from "./useRows";

/** A project, module or folder: its own review, and apart from that, what is below it. */
export function Branch({ unit, kind }: { unit: Unit; kind: Kind }) {
  const { node } = unit;
  const [query, update] = useUrlQuery();
  const page = pageIn(query);
  const children = useQuery(childrenQuery(node.id, page));
  const coverage = node.coverage[kind];
  return (
    <div className="code-branch">
      <section className="stack">
        <h2>
          {capitalize(kind)} review of this {node.isUnit ? node.level : "folder"}
        </h2>
        <ReviewSummary unit={unit} kind={kind} />
      </section>
      {coverage && (
        <section className="stack">
          <div className="row wrapping">
            <h2>Files below</h2>
            <FileMean coverage={coverage} />
            <Link className="push" href={url("/findings", { kind, path: node.path === "." ? null : node.path })}>
              Their findings
            </Link>
          </div>
          <CoverageBar counts={coverage.states} legend />
          <SensorGapsWithin path={node.path} kind={kind} />
        </section>
      )}
      <Query of={children}>
        {({ nodes, total }) => (
          <>
            <Table label="Children" columns={columnsOf(kind, nodes)} rows={nodes} rowKey={({ id }) => id} />
            <Pager page={page} total={total} onPage={(to) => update({ page: to + 1 }, { replace: true })} />
          </>
        )}
      </Query>
    </div>
  );
}

function FileMean({ coverage }: { coverage: Schemas["Coverage"] }) {
  return <Mean score={coverage.meanOfFresh} fresh={coverage.states.fresh ?? 0} total={coverage.units} />;
}

function columnsOf(kind: Kind, nodes: Node[]): Column<Node>[] {
  const own: Column<Node>[] = [
    {
      header: "Name",
      cell({ id, level, name }) {
        const Icon = LEVEL_ICONS[level];
        return (
          <Link href={codeUrl({ unit: id, kind })} className="row plain-link wrap">
            <Icon aria-hidden className="muted" />
            {name}
          </Link>
        );
      },
    },
    {
      header: "Own review",
      cell: ({ statuses: { [kind]: status } }) =>
        status && (
          <span className="row">
            <Grade score={status.score} state={status.state} />
            <StateMark state={status.state} />
          </span>
        ),
    },
    {
      header: "Findings",
      numeric: true,
      cell: ({ statuses: { [kind]: status } }) => status?.score != null && formatNumber(status.findings),
    },
  ];
  const below: Column<Node> = {
    header: "Files below",
    cell: ({ coverage: { [kind]: coverage } }) => coverage && <FileMean coverage={coverage} />,
  };
  return nodes.some(isBranch) ? [...own, below] : own;
}
