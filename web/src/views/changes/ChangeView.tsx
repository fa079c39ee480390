import { useParams } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatNumber, formatTime } from "@/lib/format";
import { Badge, Card, Facts, Notice, Page, Prose, Query, StateMark, type Column } from "@/ui";
import {
  BOUNDARY_COLUMNS,
  Figures,
  FindingList,
  GradeMoves,
  ListCard,
  LONG_AGO,
  PlacesSince,
  UnitLink,
  type Since,
} from "@/views/parts";
import { Gate } from "./Gate";
import { Judgement } from "./Judgement";
import { resultCommit, titleOf, Verdict } from "./Verdict";

export default function ChangeView() {
  const { key } = useParams<{ key: string }>();
  const query = api.useQuery("get", "/api/changes/{key}", { params: { path: { key } } });
  const review = query.error ? undefined : query.data;
  return (
    <Page title={review ? titleOf(review.changeSet) : "Change"} note={review && <Verdict verdict={review.verdict} />}>
      {review?.inHistory === false && (
        <Notice>This change is not in the history of the branch that is checked out.</Notice>
      )}
      <Query of={query}>
        {(review) => (
          <div className="with-aside">
            <PlacesSince value={sinceOf(review)}>
              <Delta review={review} />
            </PlacesSince>
            <div className="stack">
              <Judgement review={review} />
              <Commits change={review.changeSet} />
            </div>
          </div>
        )}
      </Query>
    </Page>
  );
}

function sinceOf({ removedSince, editedSince }: Schemas["ChangeToday"]): Since {
  const [removed, edited] = [new Set(removedSince), new Set(editedSince)];
  return { removed: (path) => removed.has(path), edited: (path) => edited.has(path) };
}

function Commits({ change }: { change: Schemas["ChangeSet"] }) {
  return (
    <Card title="Commits">
      <Facts
        facts={{
          From: change.baseCommit ? <code>{change.baseCommit.slice(0, 8)}</code> : "nothing: it is a root commit",
          To: <code>{resultCommit(change)}</code>,
          Merges: change.mergeCommit ? <code>{change.headCommit.slice(0, 8)}</code> : undefined,
          Committed: formatTime(change.committedAt),
        }}
      />
    </Card>
  );
}

const path = (text: string | null) => <span className="mono wrap">{text}</span>;
const remark = (text?: string | null) => (
  <span className="muted wrap">
    <Prose text={text ?? ""} />
  </span>
);

const STATES: Column<Schemas["UnitState"]>[] = [
  { header: "State", width: "7rem", cell: (row) => <StateMark state={row.state} /> },
  {
    header: "Unit",
    cell: (row) => (
      <>
        <UnitLink unit={{ ...row, path: row.unitPath }} kind={row.kind} />{" "}
        <div className="small">{remark(row.reason)}</div>
      </>
    ),
  },
  { header: "Kind", width: "7rem", cell: (row) => row.kind },
];

const SENSOR_VERDICTS: Column<Schemas["WorseVerdict"]>[] = [
  { header: "Verdict", width: "11rem", cell: (row) => `${row.before} → ${row.after}` },
  { header: "Unit", cell: (row) => <UnitLink unit={{ ...row, path: row.unitPath }} kind={row.kind} /> },
  { header: "Why", cell: (row) => remark(row.reason) },
];

const RULES: Column<Schemas["PolicyChange"]>[] = [
  { header: "Subject", width: "7rem", cell: (row) => row.subject },
  { header: "Path", cell: (row) => path(row.path) },
  { header: "What changed", cell: (row) => remark(row.description) },
];

const FILES: Column<Schemas["TouchedFile"]>[] = [
  { header: "Status", width: "7rem", cell: (row) => row.status },
  {
    header: "File",
    cell: (row) => path(row.status === "renamed" ? `${row.oldPath} → ${row.newPath}` : (row.newPath ?? row.oldPath)),
  },
  { header: "Note", hideHeader: true, cell: (row) => remark(row.outOfScope && `Out of scope: ${row.outOfScope}`) },
];

const LEFT_OUT: Column<Schemas["LeftOut"]>[] = [
  { header: "File", cell: (row) => path(row.path) },
  { header: "Why", cell: (row) => remark(row.reason) },
];

function findingRemark({ gates, baseline, note }: Schemas["ShownChangedFinding"]) {
  return (
    <>
      {gates && <Badge tone="danger">fails the gate</Badge>}
      {baseline && (
        <Badge title="It is new to the reviews, and this change did not bring it">was there before</Badge>
      )}{" "}
      {remark(note)}
    </>
  );
}

function Delta({ review }: { review: Schemas["ChangeToday"] }) {
  const { delta, changeSet, judgement } = review;
  const { findings, boundaries, lostAuthentication = [], worseSensorVerdicts = [] } = delta;
  // One that lost its authentication is also among the changed or, if it was renamed too, the new. It is shown once.
  const isShownAbove = (id: string) => lostAuthentication.some((boundary) => boundary.id === id);
  const others = <Row extends { id: string }>(rows: Row[]) => rows.filter(({ id }) => !isShownAbove(id));
  // What the change took away stands at the lines of its base.
  const beforeTheChange = { ...sinceOf(review), edited: LONG_AGO.edited };
  return (
    <div className="stack">
      <Gate review={review} />
      <Card>
        <Figures
          figures={{
            "Lower grades": formatNumber(delta.grades.filter((move) => move.regression).length),
            "New findings": formatNumber(findings.new.length),
            Resolved: formatNumber(findings.resolved.length),
            "Unreviewed files": formatNumber(new Set(delta.unreviewed.map((item) => item.unitPath)).size),
            "Made stale": formatNumber(delta.newlyStale.length),
            "New entry points": formatNumber(boundaries.new.length),
          }}
        />
      </Card>
      <FindingList title="New findings" rows={findings.new} remark={findingRemark} />
      <ListCard
        title="Entry points that lost their authentication"
        note="fails the gate"
        columns={BOUNDARY_COLUMNS}
        rows={lostAuthentication}
      />
      <ListCard
        title="Worse sensor verdicts"
        note="fails the gate"
        columns={SENSOR_VERDICTS}
        rows={worseSensorVerdicts}
      />
      <ListCard
        title="Changed code with no fresh review"
        note="fails the gate"
        columns={STATES}
        rows={delta.unreviewed}
      />
      <GradeMoves moves={delta.grades.map((move) => ({ ...move, path: move.unitPath }))} />
      <PlacesSince value={beforeTheChange}>
        <FindingList title="Resolved findings" rows={findings.resolved} remark={findingRemark} />
      </PlacesSince>
      <FindingList title="Persisting findings" rows={findings.persisting} remark={findingRemark} />
      <ListCard title="Made stale" columns={STATES} rows={delta.newlyStale} />
      <ListCard title="New entry points" columns={BOUNDARY_COLUMNS} rows={others(boundaries.new)} />
      <ListCard title="Changed entry points" columns={BOUNDARY_COLUMNS} rows={others(boundaries.changed)} />
      <PlacesSince value={beforeTheChange}>
        <ListCard title="Removed entry points" columns={BOUNDARY_COLUMNS} rows={boundaries.removed} />
      </PlacesSince>
      <ListCard title="Changed rules" columns={RULES} rows={delta.policy} />
      <ListCard title="Touched files" columns={FILES} rows={changeSet.files} />
      <ListCard title="Not shown to the agent" columns={LEFT_OUT} rows={judgement.leftOut ?? []} />
    </div>
  );
}
