import { Play } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { formatCompact, formatMoney } from "@/lib/format";
import { Button, Dialog, ErrorNotice } from "@/ui";
import { costSum, tokensOf, tokenSum, useSettled } from "@/views/parts";
import { AgentFields, NO_CHOICE, readAgent } from "./AgentFields";
import { CapFields, describeCap, readCap } from "./caps";
import { Estimate, FORGETFUL, Price } from "./Estimate";
import type { Run } from "./progress";

export function ResumeDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  const [text, setText] = useState({ tokens: "", cost: "" });
  const cap = readCap(text);
  const [choice, setChoice] = useState(NO_CHOICE);
  const [body, current] = useSettled(cap && { ...cap, ...readAgent(choice) });
  const request = { params: { path: { run_id: run.runId } }, body: body ?? {} };
  const resume = api.useMutation("post", "/api/runs/{run_id}/resume");
  const options = { ...FORGETFUL, enabled: body != null && !resume.isPending };
  const quote = api.useQuery("post", "/api/runs/{run_id}/estimate", request, options);
  const reached = run.capReached ?? run.cap;
  const raised =
    (cap?.maxTokens ?? 0) > (reached.maxTokens ?? Infinity) || (cap?.maxCost ?? 0) > (reached.maxCost ?? Infinity);
  const stuck = run.state === "capped" && !raised && quote.data?.exceedsCap;
  const ready = body && current && quote.isSuccess && !quote.data.obstacle && !stuck;

  const rest = quote.data?.estimate;
  const whole =
    rest &&
    [
      `${formatCompact((tokensOf(run.usage) ?? 0) + rest.inputTokens + rest.outputTokens)} tokens`,
      ...(run.cost != null && rest.cost != null ? [formatMoney(run.cost + rest.cost)] : []),
    ].join(" and ");

  const footer = (
    <>
      {stuck && <span className="muted">Enter a cap above {describeCap(reached)} to go on.</span>}
      {ready && <Price quote={quote.data} />}
      <Button onClick={onClose}>Close</Button>
      <Button
        variant="primary"
        icon={Play}
        disabled={!ready}
        busy={resume.isPending}
        onClick={() => resume.mutate(request, { onSuccess: onClose })}
      >
        Resume run
      </Button>
    </>
  );
  return (
    <Dialog title="Resume the run" onClose={onClose} footer={footer}>
      <div className="stack">
        <ErrorNotice error={resume.error} />
        <p>
          Spent so far: {tokenSum(tokensOf(run.usage), run.operationsWithoutUsage)} tokens, cost{" "}
          {costSum(run.cost, run.operationsWithoutPrice)}. A cap covers that too.
        </p>
        <AgentFields
          value={choice}
          onChange={setChoice}
          placeholder="Unchanged"
          current={run.routes[0]?.agent}
          error={quote.error}
        />
        <CapFields value={text} onChange={setText} placeholder="Unchanged" error={quote.error} />
        <p className="muted small" aria-live="polite">
          {whole && current ? `The whole run should take about ${whole}.` : "A cap is for the whole run."}
        </p>
        <Estimate title="Estimate of what is left" quote={quote} current={current} valid={cap != null} />
      </div>
    </Dialog>
  );
}
