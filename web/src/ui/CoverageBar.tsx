import { formatNumber } from "@/lib/format";
import { STATES, type State } from "@/lib/words";
import { STATE_WORDS, StateMark } from "./marks";

export type StateCounts = Partial<Record<State, number>>;

const ALWAYS_LISTED: State[] = ["fresh", "stale", "policyDrift", "missing"];

export function CoverageBar({ counts, legend }: { counts: StateCounts; legend?: boolean }) {
  const present = STATES.filter((state) => counts[state]);
  const label = present.map((state) => `${formatNumber(counts[state])} ${STATE_WORDS[state].label}`).join(", ");
  return (
    <div>
      <div className="coverage" role="img" aria-label={label || "No units"} title={label}>
        {present.map((state) => (
          <span key={state} data-state={state} style={{ flexGrow: counts[state] }} />
        ))}
      </div>
      {legend && (
        <ul className="coverage-legend plain-list">
          {STATES.filter((state) => counts[state] || ALWAYS_LISTED.includes(state)).map((state) => (
            <li key={state} className="mark">
              <StateMark state={state} /> <strong className="number">{formatNumber(counts[state] ?? 0)}</strong>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
