import type { Schemas } from "@/api/client";
import { formatDate, formatMoney, formatNumber, plural } from "@/lib/format";
import { Badge, Card, Facts, Notice, Prose } from "@/ui";
import { ReviewerText } from "@/views/parts";
import { resultCommit } from "./Verdict";

const ASPECTS = [
  ["risk", "Risk"],
  ["testEvidence", "Test evidence"],
  ["scopeDiscipline", "Scope discipline"],
  ["architectureDrift", "Architecture drift"],
] as const;

const TONES = { good: "accent", mixed: "warning", poor: "danger" } as const;

export function Judgement({ review: { judgement, economy, changeSet } }: { review: Schemas["ChangeToday"] }) {
  if (judgement.status === "not-run") {
    const base = changeSet.baseCommit?.slice(0, 8);
    const head = resultCommit(changeSet);
    return (
      <Card title="Judgement">
        <div className="stack">
          <Notice tone="warning">
            <strong>Not run. This is not a pass.</strong> <Prose text={judgement.reason ?? ""} />
          </Notice>
          <p className="muted">To have an agent judge its risk, tests, scope and architecture:</p>
          <code className="command">{`quality diff ${base ? `--base ${base}` : "--last 1"} --head ${head}`}</code>
        </div>
      </Card>
    );
  }
  const { judge, leftOut = [] } = judgement;
  return (
    <Card title="Judgement" note="an agent's opinion; no part of the verdict">
      <div className="stack wrap">
        <ReviewerText text={judgement.summary ?? ""} />
        {ASPECTS.map(([field, name]) => {
          const rated = judgement[field];
          return (
            rated && (
              <div key={field}>
                <div className="row">
                  <h3>{name}</h3> <Badge tone={TONES[rated.rating]}>{rated.rating}</Badge>
                </div>
                <div className="muted">
                  <ReviewerText text={rated.rationale} />
                </div>
              </div>
            )
          );
        })}
        {leftOut.length > 0 && <Notice tone="warning">The agent did not see {plural(leftOut.length, "file")}.</Notice>}
        {judge && (
          <Facts
            facts={{
              By: `${judge.agent}, ${judge.model}`,
              On: formatDate(judge.judgedAt),
              Cost: `${formatMoney(judge.cost)}, ${plural(judge.calls, "call")}`,
              Sent: `${plural(economy.charactersSent, "character")}, for ${formatNumber(economy.touchedCharacters)} in the touched files`,
            }}
          />
        )}
      </div>
    </Card>
  );
}
