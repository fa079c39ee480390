import { Equal, Minus, TrendingDown, TrendingUp } from "lucide-react";
import type { Schemas } from "@/api/client";
import { Badge } from "@/ui";

const VERDICTS = {
  regression: { icon: TrendingDown, word: "regression", tone: "danger" },
  improvement: { icon: TrendingUp, word: "improvement", tone: "accent" },
  neutral: { icon: Equal, word: "neutral", tone: "neutral" },
  "no-quality-delta": { icon: Minus, word: "no quality delta", tone: "neutral" },
} as const;

export function Verdict({ verdict }: { verdict: Schemas["ChangeToday"]["verdict"] }) {
  const { icon: Icon, word, tone } = VERDICTS[verdict];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden /> {word}
    </Badge>
  );
}

export const titleOf = (change: Schemas["ChangeSet"]) => change.title.trim() || "(no subject)";
export const resultCommit = (change: Schemas["ChangeSet"]) => (change.mergeCommit ?? change.headCommit).slice(0, 8);
