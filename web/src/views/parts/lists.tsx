import clsx from "clsx";
import { ArrowRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { formatDelta, formatNumber } from "@/lib/format";
import { SEVERITIES, type Kind, type Level, type Severity } from "@/lib/words";
import { Badge, Button, Card, Grade, SeverityMark, Table, type Column } from "@/ui";
import { PlaceLink, UnitLink, type Place, type Unit } from "./places";

const AT_FIRST = 25;
const AT_A_TIME = 500;

interface ListProps<Row> {
  title: string;
  note?: string;
  rows: readonly Row[];
}

/** The first of many rows, and the button that shows more. */
function useFirstRows<Row>(rows: readonly Row[]): [first: Row[], more: ReactNode] {
  const [shown, setShown] = useState(AT_FIRST);
  const more = rows.length > shown && (
    <div className="table-foot">
      <Button small onClick={() => setShown(shown + AT_A_TIME)}>
        Show {formatNumber(Math.min(AT_A_TIME, rows.length - shown))} more
      </Button>
    </div>
  );
  return [rows.slice(0, shown), more];
}

/** A card with a table that starts short. Without rows there is no card. */
export function ListCard<Row>({ title, note, rows, columns }: ListProps<Row> & { columns: Column<Row>[] }) {
  const [first, more] = useFirstRows(rows);
  if (!rows.length) return null;
  return (
    <Card
      title={title}
      note={[formatNumber(rows.length), note].filter(Boolean).join(" · ")}
      flush
      className="list-card"
    >
      <Table label={title} columns={columns} rows={first} rowKey={(_, index) => index} />
      {more}
    </Card>
  );
}

interface ShortListProps<Row> {
  label: string;
  className?: string;
  rows: readonly Row[];
  children: (row: Row, index: number) => ReactNode;
}

/** A list that starts short. */
export function ShortList<Row>({ label, className, rows, children }: ShortListProps<Row>) {
  const [first, more] = useFirstRows(rows);
  return (
    <>
      <ul className={clsx("plain-list", className)} aria-label={label}>
        {first.map(children)}
      </ul>
      {more}
    </>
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
          <PlaceLink {...row} />
        ),
    },
  ];
  // Reviews of two kinds may report the same thing, and each report is decided by itself.
  if (rows.some(({ kind }) => kind !== rows[0]?.kind)) {
    columns.splice(2, 0, { header: "Kind", width: "7rem", cell: (row) => row.kind });
  }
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
