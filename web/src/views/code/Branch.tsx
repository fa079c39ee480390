import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { capitalize, UNKNOWN } from "@/lib/format";
import { codeUrl, url, useUrlQuery } from "@/lib/urls";
import { noneReviewed, type Kind } from "@/lib/words";
import { CoverageBar, ErrorNotice, Grade, Mean, PAGE, pageIn, Pager, Query, StateMark, Table, type Column } from "@/ui";
import { OutOfScope, SensorGapsWithin, SeverityCounts, severitiesIn, type Severities } from "@/views/parts";
import { ReviewSummary } from "./ReviewSummary";
import { isBranch, LEVEL_ICONS, type Node, type Unit } from "./unit";
import { childrenQuery } from "./useRows";

/** A project, module or folder: its own review, and apart from that, what is below it. */
export function Branch({ unit, kind }: { unit: Unit; kind: Kind }) {
  const { node } = unit;
  const [query, update] = useUrlQuery();
  const page = pageIn(query);
  const children = useQuery(childrenQuery(node.id, page));
  const shown = { parent: node.id, kind, offset: page * PAGE, limit: PAGE };
  const counts = api.useQuery("get", "/api/tree/findings", { params: { query: shown } });
  const findings = counts.data ?? {};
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
            <SeverityCounts counts={findings[node.id] ?? {}} />
            <Link className="push" href={url("/findings", { kind, path: node.path === "." ? null : `./${node.path}` })}>
              Their findings
            </Link>
          </div>
          <CoverageBar counts={coverage.states} legend />
          <OutOfScope path={node.path} />
          <SensorGapsWithin path={node.path} kind={kind} />
        </section>
      )}
      <ErrorNotice error={counts.error} onRetry={counts.refetch} />
      <Query of={children}>
        {({ nodes, total }) => (
          <>
            <Table label="Children" columns={columnsOf(kind, nodes, findings)} rows={nodes} rowKey={({ id }) => id} />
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

/** "None" is said only of code that has a review. */
function OpenFindings({ node, kind, counts }: { node: Node; kind: Kind; counts: Severities | undefined }) {
  if (!counts) return null;
  if (severitiesIn(counts).length) return <SeverityCounts counts={counts} compact />;
  const below = node.coverage[kind];
  const isReviewed = below ? !noneReviewed(below) : node.statuses[kind]?.score != null;
  return <span className="muted">{isReviewed ? "none" : UNKNOWN}</span>;
}

function columnsOf(kind: Kind, nodes: Node[], findings: Record<string, Severities>): Column<Node>[] {
  const own: Column<Node>[] = [
    {
      header: "Name",
      width: "28%",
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
      header: "Open findings",
      cell: (node) => <OpenFindings node={node} kind={kind} counts={findings[node.id]} />,
    },
  ];
  const below: Column<Node> = {
    header: "Files below",
    cell: ({ coverage: { [kind]: coverage } }) => coverage && <FileMean coverage={coverage} />,
  };
  return nodes.some(isBranch) ? [...own, below] : own;
}
