import { Gavel } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "wouter";
import { Button, SeverityMark } from "@/ui";
import { CopyTask } from "../findings/CopyTask";
import { findingUrl, quoteCaption, type Finding } from "../findings/finding";
import { FindingBadges } from "../findings/FindingBadges";
import { ProblemAndFix } from "../findings/ProblemAndFix";
import { TriageForm } from "../findings/Triage";
import { isBranch, type Node } from "./unit";

/** Which finding is unfolded, and whether it is being triaged. */
export interface Choice {
  chosen: Finding | undefined;
  choose: (finding: Finding | undefined) => void;
  triaging: boolean;
  setTriaging: (triaging: boolean) => void;
}

interface FindingCardProps {
  finding: Finding;
  node: Node;
  choice: Choice;
  decidable: boolean;
}

export function FindingCard({ finding, node, choice, decidable }: FindingCardProps) {
  const open = choice.chosen?.fingerprint === finding.fingerprint;
  const triaging = open && decidable && choice.triaging;
  const card = useRef<HTMLLIElement>(null);
  const heading = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (open) card.current?.scrollIntoView({ block: "nearest" });
  }, [open, triaging, finding.state]);

  function leaveForm() {
    choice.setTriaging(false);
    heading.current?.focus();
  }

  const caption = quoteCaption(finding);
  const place = placeWithin(node, finding);
  const origin = finding.level !== node.level && `from the review of ${finding.symbol ?? `the ${finding.level}`}`;
  return (
    <li ref={card} className="code-finding" data-quiet={!finding.counts}>
      <button
        ref={heading}
        type="button"
        aria-expanded={open}
        onClick={() => choice.choose(open ? undefined : finding)}
      >
        <span className="code-finding-title wrap">{finding.title}</span>
        <span className="row wrapping small">
          <SeverityMark severity={finding.severity} />
          <span className="muted wrap">
            {[place, finding.sensor ?? finding.aspect, origin].filter(Boolean).join(" · ")}
          </span>
          <FindingBadges finding={finding} />
        </span>
      </button>
      {open && (
        <div className="stack wrap">
          {finding.quote && caption && <p className="muted small">{caption}:</p>}
          {finding.quote && (isBranch(node) || !finding.line || caption) && (
            <pre className="quoted">{finding.quote}</pre>
          )}
          <ProblemAndFix finding={finding} />
          {finding.triageNote && (
            <div>
              <p className="caption">Decision</p>
              {finding.triageNote}
            </div>
          )}
          <p className="muted small">
            {finding.ruleId} · <code title="Its fingerprint">{finding.shortId}</code>
          </p>
          {isBranch(node) && finding.line && <Link href={findingUrl(finding)}>Open at its line</Link>}
          {triaging && <TriageForm finding={finding} onClose={leaveForm} />}
          {decidable && !triaging && (
            <div className="row wrapping">
              <Button small icon={Gavel} onClick={() => choice.setTriaging(true)}>
                Triage
              </Button>
              <CopyTask small fingerprints={[finding.fingerprint]} />
            </div>
          )}
        </div>
      )}
    </li>
  );
}

/** Within a file or a function, the line is enough. */
function placeWithin(node: Node, finding: Finding): string {
  if (isBranch(node)) return finding.place;
  if (finding.line && finding.toRecheck) return `near line ${finding.line}`;
  return finding.line ? `line ${finding.line}` : "no line";
}
