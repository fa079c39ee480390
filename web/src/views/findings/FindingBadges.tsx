import { Badge } from "@/ui";
import { TRIAGE_WORDS, type Finding } from "./finding";

/** All that qualifies a finding. An open, anchored one from a fresh statement has none. */
export function FindingBadges({ finding }: { finding: Finding }) {
  const { state, verdict } = finding;
  return (
    <>
      {state !== "open" && (
        <Badge tone={state === "accepted" ? "accent" : undefined} title={finding.triageNote ?? undefined}>
          {TRIAGE_WORDS[state].label.toLowerCase()}
        </Badge>
      )}
      {verdict && <Badge title={finding.verdictReason ?? undefined}>{verdict}</Badge>}
      {finding.unverified && <Badge title="Its quote is nowhere in the reviewed text.">unverified</Badge>}
      {finding.codeGone && <Badge title="The code that it quotes is no longer there.">code gone</Badge>}
      {finding.fromEarlierVersion && <Badge title="The code changed after the review.">earlier version</Badge>}
    </>
  );
}
