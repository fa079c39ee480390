import { extent } from "d3-array";
import { scaleLinear } from "d3-scale";
import { area, curveStep, line } from "d3-shape";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { formatDate, formatPercent, plural } from "@/lib/format";
import { useSize } from "@/lib/useSize";
import type { Kind } from "@/lib/words";
import { Card, describeMean, EmptyState, Mean, Query } from "@/ui";

interface Sample {
  point: Schemas["Point"];
  mean: number | null;
  fresh: number;
  total: number;
}

export function Trend({ kind }: { kind: Kind }) {
  const trend = api.useQuery("get", "/api/trend");
  const samples = (trend.data?.points ?? []).map((point) => {
    const coverage = point.coverage[kind];
    return {
      point,
      mean: coverage?.meanOfFresh ?? null,
      fresh: coverage?.states.fresh ?? 0,
      total: coverage?.units ?? 0,
    };
  });
  const span = samples.length
    ? `, last ${plural(samples.length, "commit")}${trend.data?.cut ? " of a shallow clone" : ""}`
    : "";
  return (
    <Card title="Trend" note={kind + span} className="overview-trend">
      <Query of={trend} loading="Reading the history">
        {() =>
          samples.some(({ fresh }) => fresh) ? (
            <Chart samples={samples} />
          ) : (
            <EmptyState title="No fresh review in these commits">
              The trend comes from git. It starts when you commit the reviews.
            </EmptyState>
          )
        }
      </Query>
    </Card>
  );
}

/** A slider lies unseen over the plot, so that keyboard and screen reader can step through the commits. */
function Chart({ samples }: { samples: Sample[] }) {
  const [ref, size] = useSize();
  const [chosen, setChosen] = useState<number>();
  const last = samples.length - 1;
  const index = Math.min(chosen ?? last, last);
  const { point, mean, fresh, total } = samples[index]!;
  const commit = `${formatDate(point.time)} · ${point.subject}`;
  return (
    <>
      {point.problem ? (
        <p className="truncate muted">{point.problem}</p>
      ) : (
        <Mean score={mean} fresh={fresh} total={total} />
      )}
      <p className="muted small truncate" title={commit}>
        <code>{point.commit.slice(0, 7)}</code> · {commit}
      </p>
      <div className="overview-chart" ref={ref}>
        {size.width > 0 && <Plot samples={samples} index={index} {...size} />}
        <input
          type="range"
          aria-label="Commit"
          aria-valuetext={`${commit}: ${point.problem ?? `${mean ?? "no grade"}, ${describeMean(fresh, total)}`}`}
          style={{ left: LEFT, width: size.width - LEFT - RIGHT }}
          max={last}
          value={index}
          onChange={(event) => setChosen(event.target.valueAsNumber)}
          onPointerMove={({ nativeEvent, currentTarget }) =>
            setChosen(Math.max(0, Math.round((nativeEvent.offsetX / currentTarget.clientWidth) * last)))
          }
          onPointerLeave={() => setChosen(undefined)}
        />
      </div>
    </>
  );
}

const [LEFT, RIGHT, LABEL] = [46, 6, 22];

/** The mean above, and below it the share of files that it rests on. */
function Plot({ samples, index, width, height }: { samples: Sample[]; index: number; width: number; height: number }) {
  const bottom = height - LABEL;
  const divide = LABEL + (bottom - LABEL) * 0.5;
  const [low = 0, high = 100] = extent(samples, ({ mean }) => mean);
  const x = scaleLinear([0, samples.length - 1], [LEFT, width - RIGHT]);
  const score = scaleLinear([Math.max(0, low - 3), Math.min(100, high + 3)], [divide, LABEL]).nice(3);
  const share = scaleLinear([0, 1], [bottom, divide + LABEL + 16]);
  const means = line<Sample>(
    (_, at) => x(at),
    ({ mean }) => score(mean ?? 0),
  ).defined(({ mean }) => mean != null);
  const shares = area<Sample>(
    (_, at) => x(at),
    bottom,
    ({ fresh, total }) => share(total && fresh / total),
  )
    .defined(({ point }) => !point.problem)
    .curve(curveStep);
  const ticks = [
    ...score.ticks(3).map((tick) => ({ y: score(tick), text: String(tick) })),
    ...[0, 1].map((tick) => ({ y: share(tick), text: formatPercent(tick) })),
  ];
  const mean = samples[index]?.mean;
  return (
    <svg width={width} height={height} aria-hidden>
      {ticks.map(({ y, text }) => (
        <g key={text} transform={`translate(0 ${y})`}>
          <line x1={LEFT} x2={width - RIGHT} className="overview-rule" />
          <text x={LEFT - 6} dy="0.35em" textAnchor="end">
            {text}
          </text>
        </g>
      ))}
      <text x={LEFT} y={LABEL - 6}>
        Mean of fresh files
      </text>
      <text x={LEFT} y={divide + LABEL + 10}>
        Share of files that are fresh
      </text>
      <path d={shares(samples) ?? ""} className="overview-shares" />
      <path d={shares.lineY1()(samples) ?? ""} className="overview-shares-edge" />
      <path d={means(samples) ?? ""} className="overview-means" />
      <line x1={x(index)} x2={x(index)} y1={LABEL} y2={bottom} className="overview-cursor" />
      {mean != null && <circle cx={x(index)} cy={score(mean)} r={3.5} />}
      <text x={LEFT} y={height - 4}>
        {formatDate(samples[0]?.point.time)}
      </text>
      <text x={width - RIGHT} y={height - 4} textAnchor="end">
        {formatDate(samples.at(-1)?.point.time)}
      </text>
    </svg>
  );
}
