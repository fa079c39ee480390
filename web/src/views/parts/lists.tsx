import { ArrowRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { formatDelta, formatNumber } from "@/lib/format";
import { codeUrl, unitId } from "@/lib/urls";
import { SEVERITIES, type Kind, type Level, type Severity } from "@/lib/words";
import { Badge, Button, Card, Grade, SeverityMark, Table, type Column } from "@/ui";

const AT_FIRST = 25;
const AT_A_TIME = 500;

interface ListProps<Row> {
  title: string;
  note?: string;
  rows: readonly Row[];
}

/** A card with a table that starts short. Without rows there is no card. */
export function ListCard<Row>({ title, note, rows, columns }: ListProps<Row> & { columns: Column<Row>[] }) {
  const [shown, setShown] = useState(AT_FIRST);
  if (!rows.length) return null;
  return (
    <Card title={title} note={[formatNumber(rows.length), note].filter(Boolean).join(" · ")} flush>
      <Table label={title} columns={columns} rows={rows.slice(0, shown)} rowKey={(_, index) => index} />
      {rows.length > shown && (
        <div className="table-foot">
          <Button small onClick={() => setShown(shown + AT_A_TIME)}>
            Show {formatNumber(Math.min(AT_A_TIME, rows.length - shown))} more
          </Button>
        </div>
      )}
    </Card>
  );
}

interface Unit {
  level: Level;
  path: string;
  symbol?: string | null;
}

export function UnitLink({ unit, kind }: { unit: Unit; kind: Kind }) {
  return (
    <span className="wrap">
      <Link href={codeUrl({ unit: unitId(unit), kind })} className="plain-link mono">
        {unit.path === "." ? "(root)" : unit.path}
        {unit.symbol && `#${unit.symbol}`}
      </Link>
      {unit.level !== "file" && <span className="muted small"> {unit.level}</span>}
    </span>
  );
}

interface Place {
  path: string;
  line: number | null;
  place: string;
  kind?: Kind;
}

function PlaceLink({ path, line, place, kind }: Place) {
  return (
    <Link href={codeUrl({ unit: unitId({ level: "file", path }), kind, line })} className="plain-link mono wrap">
      {place}
    </Link>
  );
}

type Finding = Place & { kind: Kind; level: Level; severity: Severity; title: string };

export function FindingList<Row extends Finding>({
  rows,
  remark,
  ...heading
}: ListProps<Row> & { remark?: (finding: Row) => ReactNode }) {
  const columns: Column<Row>[] = [
    { header: "Severity", width: "7rem", cell: (row) => <SeverityMark severity={row.severity} /> },
    {
      header: "Finding",
      cell: (row) => (
        <span className="wrap">
          {row.title} {remark?.(row)}
        </span>
      ),
    },
    {
      header: "Place",
      width: "34%",
      cell: (row) =>
        row.line == null && row.level !== "file" ? (
          <span className="mono wrap">{row.place}</span>
        ) : (
          <PlaceLink path={row.path} line={row.line} place={row.place} kind={row.kind} />
        ),
    },
  ];
  const rank = (row: Row) => SEVERITIES.indexOf(row.severity);
  return <ListCard {...heading} columns={columns} rows={rows.toSorted((a, b) => rank(a) - rank(b))} />;
}

type Move = Unit & { kind: Kind; before: number | null; after: number | null; note?: string | null };

const change = ({ before, after }: Move) => (before == null || after == null ? null : after - before);

const MOVE_COLUMNS: Column<Move>[] = [
  {
    header: "Unit",
    cell: (move) => (
      <>
        <UnitLink unit={move} kind={move.kind} />
        {move.note && <div className="muted small">{move.note}</div>}
      </>
    ),
  },
  { header: "Kind", width: "7rem", cell: (move) => move.kind },
  {
    header: "Grade",
    width: "9rem",
    cell: (move) => (
      <span className="row">
        <Grade score={move.before} /> <ArrowRight className="muted" role="img" aria-label="to" />
        <Grade score={move.after} />
      </span>
    ),
  },
  {
    header: "Change",
    numeric: true,
    width: "6rem",
    cell: (move) =>
      change(move) == null ? (
        <span className="muted">{move.after == null ? "gone" : "first"}</span>
      ) : (
        <strong>{formatDelta(change(move))}</strong>
      ),
  },
];

/** The steepest fall first; first and last grades at the end. */
export function GradeMoves({ moves }: { moves: Move[] }) {
  const rows = moves.toSorted((a, b) => (change(a) ?? 101) - (change(b) ?? 101));
  return <ListCard title="Grade moves" columns={MOVE_COLUMNS} rows={rows} />;
}

export const BOUNDARY_COLUMNS: Column<Schemas["ChangedBoundary"]>[] = [
  { header: "Entry point", cell: (row) => <span className="mono wrap">{row.name}</span> },
  { header: "Type", cell: (row) => `${row.kind}, ${row.framework}` },
  {
    header: "Authentication",
    cell: ({ authentication = "unknown", authenticationEvidence, before }) => (
      <span className="wrap">
        {before &&
          (before.authentication ?? "unknown") !== authentication &&
          `${before.authentication ?? "unknown"} → `}
        <Badge tone={({ required: "accent", anonymous: "warning", unknown: "neutral" } as const)[authentication]}>
          {authentication}
        </Badge>{" "}
        <span className="muted small">{authenticationEvidence}</span>
      </span>
    ),
  },
  {
    header: "Place",
    cell: ({ path, line }) => <PlaceLink path={path} line={line} place={`${path}:${line}`} kind="security" />,
  },
];
