import type { Schemas } from "@/api/client";
import { codeUrl, unitId } from "@/lib/urls";

export type Finding = Schemas["ShownFinding"];
export type TriageState = Finding["state"];

export const TRIAGE_WORDS = {
  accepted: { label: "Accepted", meaning: "It is real and will be fixed. It still counts." },
  waived: { label: "Waived", meaning: "It is real and may stay. It stops counting." },
  "false-positive": { label: "False positive", meaning: "The finding is wrong. It stops counting." },
  open: { label: "Open", meaning: "Takes an earlier decision back." },
} satisfies Record<TriageState, unknown>;

/** One fingerprint can stand under two aspects. */
export const keyOf = (finding: Finding) => `${finding.fingerprint} ${finding.aspect}`;

/** At its line, or without one, at the unit whose review holds it. */
export function findingUrl(finding: Finding): string {
  const { path, kind, line, fingerprint } = finding;
  return codeUrl({ unit: unitId(line ? { level: "file", path } : finding), kind, line, finding: fingerprint });
}
