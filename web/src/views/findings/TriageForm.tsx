import { useEffect, useRef, useState, type FormEvent } from "react";
import { api } from "@/api/client";
import { Button, ErrorNotice, Segmented, TextField } from "@/ui";
import { TRIAGE_WORDS, type TriageState } from "./finding";

const DECISIONS = Object.keys(TRIAGE_WORDS) as TriageState[];

interface TriageFormProps {
  fingerprints: string[];
  /** Where they stand now, which is not offered again. */
  current?: TriageState;
  onDone: (state: TriageState) => void;
  onCancel: () => void;
}

export function TriageForm({ fingerprints, current, onDone, onCancel }: TriageFormProps) {
  const options = DECISIONS.filter((option) => option !== "open" || current !== "open");
  const [state, setState] = useState<TriageState>(current && current !== "open" ? current : "accepted");
  const [reason, setReason] = useState("");
  const [until, setUntil] = useState("");
  const triage = api.useMutation("post", "/api/triage");
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>(":checked")?.focus(), []);

  function submit(event: FormEvent) {
    event.preventDefault();
    const body = { fingerprints, state, reason, until: (state !== "open" && until) || null };
    triage.mutate({ body }, { onSuccess: () => onDone(state) });
  }

  return (
    // eslint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape comes from its fields
    <form
      ref={form}
      className="stack"
      aria-label="Triage"
      onSubmit={submit}
      onKeyDown={(event) => event.key === "Escape" && onCancel()}
    >
      <div className="small" style={{ whiteSpace: "nowrap" }}>
        <Segmented
          label="Decision"
          options={options}
          value={state}
          onChange={setState}
          render={(option) => TRIAGE_WORDS[option].label}
        />
        <p className="muted">{TRIAGE_WORDS[state].meaning}</p>
      </div>
      <TextField
        label="Reason"
        required
        maxLength={2000}
        placeholder="For the next reader and the reviewer"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      {state !== "open" && (
        <TextField
          label="Holds until (optional)"
          type="date"
          value={until}
          onChange={(event) => setUntil(event.target.value)}
        />
      )}
      <ErrorNotice error={triage.error} />
      <div className="row">
        <Button type="submit" variant="primary" busy={triage.isPending}>
          Record decision
        </Button>
        <Button onClick={onCancel}>Cancel</Button>
      </div>
    </form>
  );
}
