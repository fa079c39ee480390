import { Diff } from "lucide-react";
import { Link } from "wouter";
import { capitalize } from "@/lib/format";
import { codeUrl, unitId, useUrlQuery } from "@/lib/urls";
import type { Kind } from "@/lib/words";
import { Button, Grade, Prose, STATE_WORDS, StateMark } from "@/ui";
import { ReviewerText } from "@/views/parts";
import { isBranch, type Unit } from "./unit";

/** A unit's own grade and state, and whatever qualifies them. */
export function ReviewSummary({ unit, kind }: { unit: Unit; kind: Kind }) {
  const [query, update] = useUrlQuery();
  const status = unit.node.statuses[kind];
  const review = unit.statements[kind];
  if (!status) {
    const why = unit.node.level === "file" ? "This file is out of scope" : "This folder has no files of its own";
    return (
      <div className="code-summary">
        <p className="muted">{why}, so it has no review.</p>
        {unit.outOfScope && (
          <p className="code-reason wrap">
            <Prose text={capitalize(unit.outOfScope)} />
          </p>
        )}
      </div>
    );
  }
  const { score, recordedScore, scoreCause, state } = status;
  const members = review?.changedMembers ?? [];
  let reason = status.reason;
  if (review && members.length > 0) {
    // A stale aggregate's reason starts with the members that are listed below, so only a cap is left to explain.
    const capped = (review.agentScore ?? 0) > (recordedScore ?? 0);
    reason = capped ? review.rationale : null;
  }
  const meaning = review?.leftAt ? "It has no review under this name yet." : STATE_WORDS[state].meaning;
  const comparing = query.has("changes");
  return (
    <div className="code-summary stack">
      <div className="row wrapping" aria-live="polite">
        <Grade score={score} state={state} size="large" />
        <div>
          <StateMark state={state} meaning={meaning} />
          <p className="muted small">{meaning}</p>
        </div>
      </div>
      {review?.leftAt && (
        <p className="code-reason wrap">
          This is the review of its old name, <code>{review.leftAt}</code>.{" "}
          {review.coversText
            ? "The next review carries it over, for free if the text stays the same."
            : "The text has changed since, so the next review carries its findings over and reads the file again."}
        </p>
      )}
      {score !== recordedScore && (
        <p>
          <strong>
            {score} {scoreCause}
          </strong>
          , {recordedScore} as reviewed.
        </p>
      )}
      {reason && (
        <p className="code-reason wrap">
          <Prose text={capitalize(reason)} />
        </p>
      )}
      {state === "stale" && !isBranch(unit.node) && (
        <Button
          small
          icon={Diff}
          aria-pressed={comparing}
          onClick={() => update({ changes: comparing ? null : 1 }, { replace: true })}
        >
          Show what changed since
        </Button>
      )}
      {members.length > 0 && (
        <details open={members.length <= 5}>
          <summary>Added, changed or removed since</summary>
          <ul className="code-members plain-list mono wrap">
            {members.map((path) => (
              <li key={path}>
                {review?.removedMembers.includes(path) ? (
                  <span className="muted">
                    <s>{path}</s> removed
                  </span>
                ) : (
                  <Link href={codeUrl({ unit: unitId({ level: "file", path }), kind })}>{path}</Link>
                )}
              </li>
            ))}
          </ul>
        </details>
      )}
      {review && <ReviewerText text={review.summary} />}
    </div>
  );
}
