import { Check, LoaderCircle, Undo2 } from "lucide-react";
import { Button } from "@/ui";
import { CopyTask } from "./CopyTask";
import { queue, saved } from "./decisions";
import type { Row, TriageState } from "./finding";

const ACTIONS = [
  ["accepted", "Accept", "a"],
  ["waived", "Waive", "w"],
  ["false-positive", "False positive", "f"],
  ["open", "Reopen", "o"],
] as const;

export function ActionBar({ row, onChoose }: { row: Row; onChoose: (state: TriageState) => void }) {
  const offered = ACTIONS.filter(([state]) => state !== "open" || row.state !== "open");
  return (
    <div className="findings-actions row wrapping">
      {offered.map(([state, label, key]) => (
        <Button key={state} aria-keyshortcuts={key} onClick={() => onChoose(state)}>
          {label} <kbd aria-hidden>{key}</kbd>
        </Button>
      ))}
      <div className="push">
        <CopyTask label="Copy" fingerprints={[row.fingerprint]} />
      </div>
    </div>
  );
}

/** Says "Saved" only once the server has said so. `UnsavedDecisions` tells of a failure. */
export function LastStep({ onUndo }: { onUndo: () => void }) {
  const { waiting, failed, undoable } = queue.useValue();
  const lastSaved = saved.useValue().at(-1)?.step;
  const step = waiting.at(-1) ?? (failed.length ? undefined : lastSaved);
  let outcome = step?.request ? "Saved." : "Undone.";
  if (waiting.length) outcome = step?.request ? "Saving…" : "Undoing…";
  return (
    <div className="findings-last row small">
      <div className="row" role="status">
        {step && (
          <>
            {waiting.length ? <LoaderCircle className="spin" aria-hidden /> : <Check aria-hidden />}
            <strong className="one-line">{outcome}</strong> <span className="truncate muted">{step.about}</span>
          </>
        )}
      </div>
      {!step && (
        <span className="findings-hint muted truncate">
          <kbd>j</kbd> <kbd>k</kbd> step, <kbd>x</kbd> select, <kbd>/</kbd> search, <kbd>?</kbd> all keys
        </span>
      )}
      <Button
        small
        variant="quiet"
        className="push"
        icon={Undo2}
        disabled={!undoable.length}
        title={undoable.at(-1)?.about}
        aria-keyshortcuts="u"
        onClick={onUndo}
      >
        Undo <kbd aria-hidden>u</kbd>
      </Button>
    </div>
  );
}
