import clsx from "clsx";
import { useMemo, useState, type KeyboardEvent } from "react";
import { Link } from "wouter";
import { api } from "@/api/client";
import { formatCompact, formatNumber, plural } from "@/lib/format";
import { codeUrl, PROJECT_ID, url } from "@/lib/urls";
import { useSize } from "@/lib/useSize";
import { bandOf, BANDS, type Kind, type State } from "@/lib/words";
import { Card, describeMean, Query, STATE_WORDS, StateMark } from "@/ui";
import { HEADING, layOut, ROOT_MODULE_ID, type Placed, type Tile } from "./tiles";
import "./size-map.css";

const mapUrl = (kind: Kind, id: string) => url("/", { kind, in: id === PROJECT_ID ? null : id });

/** A branch's tile zooms in, and a file's opens the file. */
function tileUrl(kind: Kind, id: string, tile: Tile): string {
  return tile.coverage ? mapUrl(kind, id) : codeUrl({ unit: id, kind });
}

export function SizeMap({ kind, id }: { kind: Kind; id: string }) {
  const map = api.useQuery("get", "/api/treemap", { params: { query: { kind, id } } });
  const [ref, size] = useSize();
  return (
    <Card title="Files by size and grade" note={kind} actions={<Legend />} className="overview-map">
      {id !== PROJECT_ID && <Trail kind={kind} id={id} />}
      <div className="overview-tiles" ref={ref}>
        <Query of={map}>{(top) => <Tiles kind={kind} top={top} {...size} />}</Query>
      </div>
    </Card>
  );
}

function Legend() {
  return (
    <div className="overview-legend small" aria-hidden>
      <span>
        {BANDS.map((band) => (
          <b key={band} className="grade compact" data-band={band}>
            {band}
          </b>
        ))}
      </span>
      <span>
        <i className="overview-fill" data-state="stale" /> stale or drifted
      </span>
      <span>
        <i className="overview-fill" data-state="missing" /> missing
      </span>
    </div>
  );
}

function Trail({ kind, id }: { kind: Kind; id: string }) {
  const steps = api.useQuery("get", "/api/tree/trail", { params: { query: { id } } }).data;
  const above = steps?.slice(0, -1).filter((step) => step.id !== ROOT_MODULE_ID) ?? [
    { id: PROJECT_ID, name: "Project" },
  ];
  return (
    <nav className="overview-trail" aria-label="Folders above">
      {above.map((step) => (
        <span key={step.id}>
          <Link href={mapUrl(kind, step.id)}>{step.name}</Link> /
        </span>
      ))}
      <strong>{steps?.at(-1)?.name}</strong>
      <Link href={codeUrl({ unit: id, kind })} className="push small">
        Open in Code
      </Link>
    </nav>
  );
}

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Hundreds of tiles are one tab stop. The arrow keys go from one to the next. */
function Tiles({ kind, top, width, height }: { kind: Kind; top: Tile; width: number; height: number }) {
  const placed = useMemo(() => layOut(top, width, height), [top, width, height]);
  const ids = placed.flatMap(({ tile }) => tile.id ?? []);
  const [focused, setFocused] = useState<string>();
  const stop = focused && ids.includes(focused) ? focused : ids[0];

  function step(event: KeyboardEvent<HTMLElement>, from: string) {
    const by = STEPS[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.currentTarget.closest("ul")?.querySelectorAll("a")[ids.indexOf(from) + by]?.focus();
  }

  return (
    <ul className="plain-list" aria-label="Files and folders, largest first. Arrow keys move between them.">
      {placed.map((item) => {
        const { id } = item.tile;
        const label = describe(item.tile);
        const content = (
          <>
            <span className="visually-hidden">{label}</span>
            <Face {...item} />
          </>
        );
        return (
          <li
            key={id ?? `${item.box.left} ${item.box.top}`}
            style={item.box}
            className={clsx({ "overview-group": item.isGroup })}
            title={label}
          >
            {id ? (
              <Link
                href={tileUrl(kind, id, item.tile)}
                tabIndex={id === stop ? 0 : -1}
                onFocus={() => setFocused(id)}
                onKeyDown={(event) => step(event, id)}
              >
                {content}
              </Link>
            ) : (
              content
            )}
          </li>
        );
      })}
    </ul>
  );
}

function describe({ name, characters, status, coverage }: Tile): string {
  const parts = [name];
  const score = status?.state === "fresh" ? status.score : coverage?.meanOfFresh;
  if (score != null) parts.push(`grade ${bandOf(Math.round(score))} ${Math.round(score)}`);
  if (status) parts.push(STATE_WORDS[status.state].label);
  if (status?.reason) parts.push(status.reason);
  if (status?.findings) parts.push(plural(status.findings, "finding"));
  if (coverage) parts.push(describeMean(coverage.states.fresh ?? 0, coverage.units));
  return [...parts, `${formatCompact(characters)} characters`].join(", ");
}

function freshFiles({ status, coverage }: Tile): number {
  if (coverage) return coverage.states.fresh ?? 0;
  return status?.state === "fresh" ? 1 : 0;
}

function fillState({ status, coverage }: Tile, shareFresh: number): State | undefined {
  if (status) return status.state;
  if (!coverage) return undefined;
  return shareFresh === 1 ? "fresh" : "missing";
}

/** A folder takes the colour of its mean only as far up as its files are fresh. */
function Face({ tile, isGroup, box }: Placed) {
  const { name, status, coverage } = tile;
  const fresh = freshFiles(tile);
  const score = fresh ? Math.round(status?.score ?? coverage?.meanOfFresh ?? 0) : undefined;
  const band = score === undefined ? undefined : bandOf(score);
  const grade = band && `${band} ${score}`;
  const covered = coverage && `${formatNumber(fresh)} of ${formatNumber(coverage.units)} fresh`;

  if (isGroup) {
    return (
      <span aria-hidden className="overview-heading" style={{ height: HEADING - 1 }}>
        <strong className="truncate">{name}</strong>
        <span className="muted">{grade ? `mean ${grade}, ${covered}` : covered}</span>
      </span>
    );
  }
  const share = fresh / (coverage?.units ?? 1);
  const roomy = box.width >= 4 * HEADING;
  const lines = box.width < 44 ? 0 : Math.floor((box.height - 4) / 19);
  return (
    <span aria-hidden className="overview-fill" data-state={fillState(tile, share)} data-band={band}>
      {band && <span className="overview-level" style={{ height: `${share * 100}%` }} />}
      {lines >= 2 && <span className="truncate">{name}</span>}
      {lines === 0 && status && band && box.width >= 14 && box.height >= 16 && (
        <b className="overview-letter">{band}</b>
      )}
      {lines >= 1 && status && (grade ? <b>{grade}</b> : <StateMark state={status.state} compact={box.width < 76} />)}
      {lines === 1 && coverage && <span className="truncate">{name}</span>}
      {lines >= 2 && roomy && covered && <span>{covered}</span>}
      {lines >= 4 && roomy && coverage && grade && <b className="truncate">mean {grade}</b>}
    </span>
  );
}
