import { formatExactMoney, formatMoney, formatNumber, plural } from "@/lib/format";
import { Card } from "@/ui";
import { costSum, Meter, tokensOf, tokenSum } from "@/views/parts";
import type { Run } from "./progress";

export function Spending({ run }: { run: Run }) {
  const { usage, cap, estimate } = run;
  const calls = run.operations ?? 0;
  const callsWithoutUsage = run.operationsWithoutUsage ?? 0;
  const callsWithoutPrice = run.operationsWithoutPrice ?? 0;
  return (
    <Card title="Spent" note={plural(calls, "call")}>
      <div className="stack">
        <Amount
          name="Tokens"
          spent={tokensOf(usage)}
          text={tokenSum(tokensOf(usage), callsWithoutUsage)}
          cap={cap.maxTokens}
          expected={tokensOf(estimate)}
          format={formatNumber}
        />
        <Amount
          name="Cost"
          spent={run.cost ?? null}
          text={costSum(run.cost, callsWithoutPrice)}
          cap={cap.maxCost}
          expected={estimate.cost}
          format={formatMoney}
          formatCap={formatExactMoney}
        />
        <p className="muted small">
          Tokens in: {tokenSum(usage?.inputTokens, callsWithoutUsage)}. Out:{" "}
          {tokenSum(usage?.outputTokens, callsWithoutUsage)}. Cost is at list price.
          {callsWithoutUsage > 0 && ` ${plural(callsWithoutUsage, "call")} reported no usage.`}
          {callsWithoutPrice > 0 && ` ${plural(callsWithoutPrice, "call has", "calls have")} no known price.`}
        </p>
      </div>
    </Card>
  );
}

interface AmountProps {
  name: string;
  spent: number | null;
  text: string;
  cap?: number | null;
  expected: number | null;
  format: (value: number | null) => string;
  formatCap?: (value: number) => string;
}

/** Only a cap gets a meter: an estimate is no limit. */
function Amount({ name, spent, text, cap, expected, format, formatCap = format }: AmountProps) {
  const limit = cap == null ? "no cap" : `cap ${formatCap(cap)}`;
  return (
    <div className="stack runs-spend">
      <div className="row">
        {name} <strong className="push number">{text}</strong>
      </div>
      {cap != null && spent != null && (
        <Meter label={`${name} against the cap`} share={cap ? spent / cap : 1} text={`${text}, ${limit}`} />
      )}
      <div className="row muted small number">
        estimate {format(expected)} <span className="push">{limit}</span>
      </div>
    </div>
  );
}
