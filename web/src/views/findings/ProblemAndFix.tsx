import { ReviewerText } from "@/views/parts";
import type { Finding } from "./finding";

export function ProblemAndFix({ finding }: { finding: Finding }) {
  return (
    <>
      <Passage name="Problem" text={finding.description === finding.title ? null : finding.description} />
      <Passage name="Fix" text={finding.recommendation} />
      <Passage name="Verification" text={finding.verdictReason} />
    </>
  );
}

function Passage({ name, text }: { name: string; text: string | null | undefined }) {
  if (!text) return null;
  return (
    <div role="group" aria-label={name}>
      <p className="caption">{name}</p>
      <ReviewerText text={text} />
    </div>
  );
}
