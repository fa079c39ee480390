import { Gavel } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { Button } from "@/ui";
import { DecisionForm } from "./DecisionForm";
import type { Finding } from "./finding";

/** Decides on one finding outside the inbox. It stays open until the decision is saved. */
export function TriageForm({ finding, onClose }: { finding: Finding; onClose: () => void }) {
  const { fingerprint, claim } = finding;
  const earlier = api.useQuery("get", "/api/triage", { params: { query: { fingerprint, claim } } }).data;
  const triage = api.useMutation("post", "/api/triage");
  return (
    <DecisionForm
      current={finding}
      reasonFor={(state) => (state === earlier?.state ? earlier.reason : undefined)}
      busy={triage.isPending}
      error={triage.error}
      onSubmit={(made) => triage.mutate({ body: { ...made, fingerprints: [fingerprint] } }, { onSuccess: onClose })}
      onCancel={onClose}
    />
  );
}

/** The decision on a finding, and a button that opens the form in its place. */
export function Triage({ finding }: { finding: Finding }) {
  const [isOpen, setOpen] = useState(false);
  if (isOpen) return <TriageForm finding={finding} onClose={() => setOpen(false)} />;
  return (
    <div className="row wrapping">
      <Button small icon={Gavel} onClick={() => setOpen(true)}>
        Triage
      </Button>
      {finding.triageNote}
    </div>
  );
}
