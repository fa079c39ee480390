import clsx from "clsx";
import { useMemo, useState, type KeyboardEvent } from "react";
import { Link, useLocation } from "wouter";
import { api } from "@/api/client";
import { capitalize } from "@/lib/format";
import { codeUrl, PROJECT_ID, url } from "@/lib/urls";
import { useSize } from "@/lib/useSize";
import { BANDS, SEVERITIES, type Kind } from "@/lib/words";
import { Card, Query, Segmented } from "@/ui";
import { describeTile, FindingsFace, GradeFace } from "./Face";
import { layOut, ROOT_MODULE_ID, type Tile } from "./tiles";
import "./size-map.css";

export const COLOURS = ["grade", "findings"] as const;

/** What the map shows. Zooming keeps it. */
interface Look {
  kind: Kind;
  colour: (typeof COLOURS)[number];
}

function mapUrl({ kind, colour }: Look, id: string): string {
  return url("/", { kind, colour: colour === "grade" ? null : colour, in: id === PROJECT_ID ? null : id });
}

/** A branch's tile zooms in, and a file's opens the file. */
function tileUrl(look: Look, id: string, tile: Tile): string {
  return tile.coverage ? mapUrl(look, id) : codeUrl({ unit: id, kind: look.kind });
}

export function SizeMap({ id, ...look }: Look & { id: string }) {
  const { kind, colour } = look;
  const [, navigate] = useLocation();
  const map = api.useQuery("get", "/api/treemap", { params: { query: { kind, id, findings: colour === "findings" } } });
  const [ref, size] = useSize();
  const choice = (
    <Segmented
      label="Colour by"
      options={COLOURS}
      value={colour}
      onChange={(colour) => navigate(mapUrl({ kind, colour }, id), { replace: true })}
      render={capitalize}
    />
  );
  return (
    <Card title={`Files by size and ${colour}`} note={kind} actions={choice} className="overview-map">
      {id !== PROJECT_ID && <Trail look={look} id={id} />}
      <div className="overview-tiles" ref={ref}>
        <Query of={map}>{(top) => <Tiles look={look} top={top} {...size} />}</Query>
      </div>
      <Legend colour={colour} />
    </Card>
  );
}

function Legend({ colour }: Pick<Look, "colour">) {
  return (
    <div className="overview-legend small" aria-hidden>
      {colour === "grade" ? (
        <span>
          {BANDS.map((band) => (
            <b key={band} className="grade compact" data-band={band}>
              {band}
            </b>
          ))}
        </span>
      ) : (
        <>
          Worst open finding:
          {SEVERITIES.map((severity) => (
            <span key={severity}>
              <i className="overview-fill" data-severity={severity} /> {severity}
            </span>
          ))}
          <span>
            <i className="overview-fill overview-clean" /> none
          </span>
        </>
      )}
      <span>
        <i className="overview-fill" data-state="stale" /> stale or drifted
      </span>
      <span>
        <i className="overview-fill" data-state="missing" /> missing
      </span>
    </div>
  );
}

function Trail({ look, id }: { look: Look; id: string }) {
  const steps = api.useQuery("get", "/api/tree/trail", { params: { query: { id } } }).data;
  const above = steps?.slice(0, -1).filter((step) => step.id !== ROOT_MODULE_ID) ?? [
    { id: PROJECT_ID, name: "Project" },
  ];
  return (
    <nav className="overview-trail" aria-label="Folders above">
      {above.map((step) => (
        <span key={step.id}>
          <Link href={mapUrl(look, step.id)}>{step.name}</Link> /
        </span>
      ))}
      <strong>{steps?.at(-1)?.name}</strong>
      <Link href={codeUrl({ unit: id, kind: look.kind })} className="push small">
        Open in Code
      </Link>
    </nav>
  );
}

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Hundreds of tiles are one tab stop. The arrow keys go from one to the next. */
function Tiles({ look, top, width, height }: { look: Look; top: Tile; width: number; height: number }) {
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
        const label = describeTile(item.tile);
        const content = (
          <>
            <span className="visually-hidden">{label}</span>
            {look.colour === "grade" ? <GradeFace {...item} /> : <FindingsFace {...item} />}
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
                href={tileUrl(look, id, item.tile)}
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
