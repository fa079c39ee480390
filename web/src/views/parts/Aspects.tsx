import type { Schemas } from "@/api/client";
import type { State } from "@/lib/words";
import { Grade } from "@/ui";

export function Aspects({ aspects, state }: { aspects: Schemas["ShownAspect"][]; state?: State }) {
  return (
    <ul className="aspects plain-list" aria-label="Aspects">
      {aspects.map(({ id, title, grade, recordedScore, scoreCause }) => (
        <li key={id} className={scoreCause ? "row aspect-adjusted" : "row"} title={`${title}. ${grade.rationale}`}>
          <Grade score={grade.score} state={state} /> <span className="truncate">{title}</span>
          {scoreCause && (
            <span className="muted small wrap">
              {scoreCause}; {recordedScore} as reviewed
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}
