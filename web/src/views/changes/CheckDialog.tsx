import { Play } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { Button, Dialog, ErrorNotice } from "@/ui";
import { useSettled } from "@/views/parts";
import { AgentFields, NO_CHOICE, readAgent } from "../runs/AgentFields";
import { CapFields, readCap } from "../runs/caps";
import { Estimate, FORGETFUL, Price } from "../runs/Estimate";

export type CheckScope = Required<Pick<Schemas["StudioCheckRequest"], "kind" | "base" | "failOn">>;

/** Starting is consent to the estimate of the same request, as it is for a run. */
export function CheckDialog({ scope, onClose }: { scope: CheckScope; onClose: () => void }) {
  const [agent, setAgent] = useState(NO_CHOICE);
  const [cap, setCap] = useState({ tokens: "", cost: "" });
  const limits = readCap(cap);
  const [body, current] = useSettled(limits && { ...scope, ...limits, ...readAgent(agent) });
  const start = api.useMutation("post", "/api/check", { onSuccess: onClose });
  const options = { ...FORGETFUL, enabled: body != null && !start.isPending };
  const preview = api.useQuery("post", "/api/check/preview", { body: body ?? {} }, options);
  const quote = preview.data?.quote;
  const ready = body && current && preview.isSuccess && !preview.isFetching && quote?.hasWork && !quote.obstacle;

  function launch() {
    if (ready) start.mutate({ body });
  }

  const footer = (
    <>
      {ready && <Price quote={quote} />}
      <Button onClick={onClose}>Close</Button>
      <Button variant="primary" icon={Play} disabled={!ready} busy={start.isPending} onClick={launch}>
        Start check
      </Button>
    </>
  );
  return (
    <Dialog title={`Check this change for ${scope.kind}`} wide onClose={onClose} footer={footer}>
      <div className="stack">
        <ErrorNotice error={start.error} />
        <div className="runs-launcher">
          <div className="stack">
            <AgentFields value={agent} onChange={setAgent} placeholder="Default" error={preview.error} />
            <CapFields value={cap} onChange={setCap} placeholder="From the settings" error={preview.error} />
            <p className="muted small">
              A check writes no file into the repository. A later run takes its answers, and does not pay for them
              again.
            </p>
          </div>
          <Estimate
            title="Estimate"
            quote={{ data: quote, error: preview.error, refetch: preview.refetch }}
            current={current}
            valid={limits != null}
          />
        </div>
      </div>
    </Dialog>
  );
}
