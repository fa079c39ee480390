import { plural } from "@/lib/format";
import { Button, Notice, Prose } from "@/ui";
import { discardFailed, queue, retryFailed } from "./decisions";

/** Stands above every view, since a decision may fail after its inbox was left. */
export function UnsavedDecisions() {
  const { failed } = queue.useValue();
  if (!failed.length) return null;
  const canRetry = failed.some((failure) => failure.canRetry);
  const unsaved = failed.filter(({ step }) => step.request).length;
  const actions = (
    <span className="row">
      {canRetry && (
        <Button small variant="primary" onClick={retryFailed}>
          Try again
        </Button>
      )}
      <Button small onClick={discardFailed}>
        {canRetry ? "Discard" : "Close"}
      </Button>
    </span>
  );
  return (
    <div className="shell-unsaved">
      <Notice tone="danger" action={actions}>
        <strong>{unsaved ? `${plural(unsaved, "decision was", "decisions were")} not saved.` : "Not undone."}</strong>{" "}
        <Prose text={[...new Set(failed.map(({ message }) => message))].join(" ")} />
        <ul aria-label="Not saved">
          {failed.map(({ step: { id, about, request } }) => (
            <li key={id}>
              {request ? about : `Undo of: ${about}`} {request && <span className="muted">({request.reason})</span>}
            </li>
          ))}
        </ul>
      </Notice>
    </div>
  );
}
