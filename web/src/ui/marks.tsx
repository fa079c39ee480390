import {
  Ban,
  Check,
  ChevronDown,
  ChevronsUp,
  ChevronUp,
  CircleDashed,
  Equal,
  FileWarning,
  History,
  Info,
  Split,
} from "lucide-react";
import type { ReactNode } from "react";
import { capitalize } from "@/lib/format";
import type { Severity, State } from "@/lib/words";

export const STATE_WORDS = {
  fresh: { icon: Check, label: "fresh", meaning: "The review covers today's code." },
  stale: { icon: History, label: "stale", meaning: "The code changed after the review." },
  policyDrift: { icon: Split, label: "drifted", meaning: "A guideline changed after the review." },
  missing: { icon: CircleDashed, label: "missing", meaning: "Nobody has reviewed it." },
  invalid: { icon: FileWarning, label: "invalid", meaning: "Its sidecar cannot be read." },
  unsupported: { icon: Ban, label: "unsupported", meaning: "It cannot be reviewed." },
} satisfies Record<State, unknown>;

/** `compact` shows the icon alone; the word stays for screen readers and in the tooltip. */
export function StateMark({ state, compact, meaning }: { state: State; compact?: boolean; meaning?: string }) {
  const { icon: Icon, label, meaning: usualMeaning } = STATE_WORDS[state];
  return (
    <span className="mark" data-state={state} title={`${capitalize(label)}. ${meaning ?? usualMeaning}`}>
      <Icon aria-hidden />
      <span className={compact ? "visually-hidden" : undefined}>{label}</span>
    </span>
  );
}

const SEVERITY_ICONS = { critical: ChevronsUp, high: ChevronUp, medium: Equal, low: ChevronDown, info: Info };

export function SeverityMark({ severity, compact }: { severity: Severity; compact?: boolean }) {
  const Icon = SEVERITY_ICONS[severity];
  return (
    <span className="mark" data-severity={severity} title={`Severity: ${severity}`}>
      <Icon aria-hidden strokeWidth={2.75} />
      <span className={compact ? "visually-hidden" : undefined}>{severity}</span>
    </span>
  );
}

export type Tone = "neutral" | "accent" | "warning" | "danger";

/** A word that is neither grade, state nor severity: a run's state, a triage decision, a tier. */
export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {children}
    </span>
  );
}
