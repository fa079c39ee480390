import { useEffect, useRef, useState, type FormEvent } from "react";
import { Button, ErrorNotice, Segmented, TextField } from "@/ui";
import { TRIAGE_WORDS, type Decision, type Finding, type TriageState } from "./finding";

const STATES = Object.keys(TRIAGE_WORDS) as TriageState[];

interface DecisionFormProps {
  /** Where the finding stands now. There is none if the decision is on several. */
  current?: Pick<Finding, "state" | "until">;
  /** If the state is chosen already, the form starts at the reason. */
  state?: TriageState;
  /** The reason that is offered until another is typed. */
  reasonFor?: (state: TriageState) => string | undefined;
  busy?: boolean;
  error?: unknown;
  onSubmit: (decision: Decision) => void;
  onCancel: () => void;
}

export function DecisionForm({ current, state: given, reasonFor, busy, error, onSubmit, onCancel }: DecisionFormProps) {
  const options = STATES.filter((option) => option !== "open" || current?.state !== "open");
  const [state, setState] = useState(given ?? (current && current.state !== "open" ? current.state : "accepted"));
  const [typedReason, setReason] = useState<string>();
  const [typedUntil, setUntil] = useState<string>();
  const reason = typedReason ?? reasonFor?.(state) ?? "";
  const until = typedUntil ?? (state === current?.state ? current.until : undefined) ?? "";
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const first = form.current?.querySelector<HTMLInputElement>(given ? "[name=reason]" : ":checked");
    first?.focus();
    first?.select();
  }, [given]);

  function submit(event: FormEvent) {
    event.preventDefault();
    onSubmit({ state, reason, until: (state !== "open" && until) || null, keepUntil: !current });
  }

  return (
    // eslint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape comes from its fields
    <form
      ref={form}
      className="decision-form stack"
      aria-label="Triage"
      onSubmit={submit}
      onKeyDown={(event) => {
        if (event.key !== "Escape") return;
        event.preventDefault();
        onCancel();
      }}
    >
      <div className="row wrapping small">
        <Segmented
          label="Decision"
          options={options}
          value={state}
          onChange={setState}
          render={(option) => <span className="one-line">{TRIAGE_WORDS[option].label}</span>}
        />
        <p className="muted">{TRIAGE_WORDS[state].meaning}</p>
      </div>
      <div className="decision-fields">
        <TextField
          label="Reason"
          name="reason"
          required
          pattern=".*\S.*"
          maxLength={2000}
          autoComplete="off"
          placeholder="For the next reader and the reviewer"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
        {state !== "open" && (
          <TextField
            label="Holds until (optional)"
            type="date"
            min={new Date().toISOString().slice(0, 10)}
            max="9999-12-31"
            hint={!current && "Empty keeps a finding's last day."}
            value={until}
            onChange={(event) => setUntil(event.target.value)}
          />
        )}
      </div>
      <ErrorNotice error={error} />
      <div className="row">
        <Button type="submit" variant="primary" busy={busy}>
          Record decision
        </Button>
        <Button onClick={onCancel}>Cancel</Button>
      </div>
    </form>
  );
}
