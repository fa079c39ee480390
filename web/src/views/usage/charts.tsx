import { max, sum } from "d3-array";
import { scaleBand, scaleLinear } from "d3-scale";
import type { Schemas } from "@/api/client";
import { formatCompact, formatMoney } from "@/lib/format";
import { useSize } from "@/lib/useSize";
import { costSum, tokensOf, tokenSum } from "@/views/parts";

type Row = Schemas["UsageRow"];

export const MEASURES = {
  cost: {
    parts: (row: Row) => [["cost", row.cost ?? 0]] as const,
    text: (row: Row) => costSum(row.cost, row.callsWithoutPrice),
    known: (row: Row) => row.cost != null,
    tick: formatMoney,
  },
  tokens: {
    parts: (row: Row) =>
      [
        ["input", row.inputTokens ?? 0],
        ["output", row.outputTokens ?? 0],
      ] as const,
    text: (row: Row) => tokenSum(tokensOf(row), row.callsWithoutUsage),
    known: (row: Row) => tokensOf(row) != null,
    tick: formatCompact,
  },
};

type Measure = (typeof MEASURES)[keyof typeof MEASURES];

const totalOf = (measure: Measure, row: Row) => sum([...measure.parts(row)], ([, value]) => value);

const MOST_BARS = 12;

/** The largest, from the top down. */
export function Bars({ rows, measure }: { rows: Row[]; measure: Measure }) {
  const shown = rows.toSorted((a, b) => totalOf(measure, b) - totalOf(measure, a)).slice(0, MOST_BARS);
  const most = max(shown, (row) => totalOf(measure, row)) || 1;
  return (
    <div className="stack">
      <ul className="usage-bars plain-list">
        {shown.map((row) => (
          <li key={row.key}>
            <span className="truncate" title={row.key}>
              {row.key}
            </span>
            <span className="usage-bar">
              {measure.parts(row).map(([part, value]) => (
                <span key={part} className={`usage-${part}`} style={{ width: `${(value / most) * 100}%` }} />
              ))}
            </span>
            <span className="number push">{measure.text(row)}</span>
          </li>
        ))}
      </ul>
      {rows.length > MOST_BARS && <p className="muted small">The {MOST_BARS} largest. The table has the rest.</p>}
    </div>
  );
}

export const PERIODS = { day: 30, month: 12 };
const MARGIN = { left: 56, top: 10, bottom: 24 };
const LABEL_WIDTH = 80;

/** The periods up to the last one with a call, idle ones included. The ledger counts in UTC. */
function periodsUpTo(last: string, by: "day" | "month"): string[] {
  return Array.from({ length: PERIODS[by] }, (_, index) => {
    const date = new Date(last);
    const back = PERIODS[by] - 1 - index;
    if (by === "day") date.setUTCDate(date.getUTCDate() - back);
    else date.setUTCMonth(date.getUTCMonth() - back);
    return date.toISOString().slice(0, last.length);
  });
}

export function Columns({ rows, measure, by }: { rows: Row[]; measure: Measure; by: "day" | "month" }) {
  const [ref, { width, height }] = useSize();
  const last = rows.findLast((row) => !Number.isNaN(Date.parse(row.key)));
  const periods = last ? periodsUpTo(last.key, by) : [];
  const shown = rows.filter((row) => periods.includes(row.key));
  const floor = height - MARGIN.bottom;
  const x = scaleBand(periods, [MARGIN.left, width - 12]).padding(0.25);
  const most = max(shown, (row) => totalOf(measure, row));
  const y = scaleLinear([0, most || 1], [floor, MARGIN.top]).nice(4);
  const middle = (period: string) => (x(period) ?? 0) + x.bandwidth() / 2;
  const every = Math.ceil(LABEL_WIDTH / x.step());
  const name = new Intl.DateTimeFormat("en-US", {
    month: "short",
    timeZone: "UTC",
    [by === "day" ? "day" : "year"]: "numeric",
  });
  return (
    <div className="usage-chart" ref={ref}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={`Usage by ${by}. The table has the figures.`}>
          {(most ? y.ticks(4) : [0]).map((tick) => (
            <g key={tick} transform={`translate(0,${y(tick)})`}>
              <line x1={MARGIN.left} x2={width} />
              <text x={MARGIN.left - 8} dy="0.32em" textAnchor="end">
                {measure.tick(tick)}
              </text>
            </g>
          ))}
          {periods
            .filter((_, index) => (periods.length - 1 - index) % every === 0)
            .map((period) => (
              <text key={period} x={middle(period)} y={height - 6} textAnchor="middle">
                {name.format(new Date(period))}
              </text>
            ))}
          {shown.map((row) => {
            const parts = [...measure.parts(row)];
            return (
              <g key={row.key}>
                <title>{`${row.key}: ${measure.text(row)}`}</title>
                {parts.map(([part, value], index) => (
                  <rect
                    key={part}
                    className={`usage-${part}`}
                    x={x(row.key)}
                    y={y(sum(parts.slice(0, index + 1), ([, below]) => below))}
                    width={x.bandwidth()}
                    height={floor - y(value)}
                  />
                ))}
                {!measure.known(row) && (
                  <text transform={`translate(${middle(row.key)},${floor - 6}) rotate(-90)`} dy="0.32em">
                    unknown
                  </text>
                )}
              </g>
            );
          })}
        </svg>
      )}
    </div>
  );
}
