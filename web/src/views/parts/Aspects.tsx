import type { Schemas } from "@/api/client";
import type { State } from "@/lib/words";
import { Grade } from "@/ui";

export function Aspects({ aspects, state }: { aspects: Schemas["Aspect"][]; state?: State }) {
  return (
    <ul className="aspects plain-list" aria-label="Aspects">
      {aspects.map(({ id, title, grade }) => (
        <li key={id} className="row" title={`${title}. ${grade.rationale}`}>
          <Grade score={grade.score} state={state} /> <span className="truncate">{title}</span>
        </li>
      ))}
    </ul>
  );
}
