import type { Schemas } from "@/api/client";
import { capitalize } from "@/lib/format";
import { Card, Prose } from "@/ui";

/** Why the change fails `quality diff --fail-on-regression`, and what to do about each cause. */
export function Gate({ review: { failures, failOn, verdict } }: { review: Schemas["ChangeToday"] }) {
  const note = failOn ? `findings fail it from ${failOn} severity up` : "its stored review names no threshold";
  return (
    <Card title="Gate" note={note}>
      <div className="stack">
        {verdict !== "regression" && <p>Nothing in this change fails the gate.</p>}
        {verdict === "regression" && !failures.length && (
          <p>Its stored review calls it a regression for a lower grade, which alone fails no gate.</p>
        )}
        {failures.map(({ cause, message, nextStep }) => (
          <div key={cause} className="wrap">
            <p>
              <strong>{capitalize(message)}</strong>
            </p>
            <p className="muted">
              <Prose text={nextStep} />
            </p>
          </div>
        ))}
      </div>
    </Card>
  );
}
