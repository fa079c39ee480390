export const KINDS = ["code", "security", "performance"] as const;
export const LEVELS = ["project", "module", "namespace", "file", "function"] as const;
export const STATES = ["fresh", "stale", "policyDrift", "invalid", "missing", "unsupported"] as const;
export const SEVERITIES = ["critical", "high", "medium", "low", "info"] as const;
export const BANDS = ["A", "B", "C", "D", "F"] as const;

export type Kind = (typeof KINDS)[number];
export type Level = (typeof LEVELS)[number];
export type State = (typeof STATES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type Band = (typeof BANDS)[number];

export function bandOf(score: number): Band {
  if (score >= 90) return "A";
  if (score >= 80) return "B";
  if (score >= 70) return "C";
  if (score >= 60) return "D";
  return "F";
}

export function noneReviewed({ units, states }: { units: number; states: Partial<Record<State, number>> }): boolean {
  return units === (states.missing ?? 0) + (states.unsupported ?? 0);
}

/** Narrows text from a URL to one of the allowed words. */
export function oneOf<T extends string>(words: readonly T[], text: string | null | undefined): T | undefined {
  return words.find((word) => word === text);
}
