import type { ReactNode } from "react";
import { formatMoney, formatNumber, UNKNOWN } from "@/lib/format";

/** A row of named headline numbers. */
export function Figures({ figures }: { figures: Record<string, ReactNode> }) {
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd className="number">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Meter({ label, share, text }: { label: string; share: number; text: string }) {
  const percent = Math.min(100, share * 100);
  return (
    <div className="meter" role="meter" aria-label={label} aria-valuenow={Math.round(percent)} aria-valuetext={text}>
      <span style={{ width: `${percent}%` }} />
    </div>
  );
}

/** A sum to which some calls told nothing is a lower bound. */
function bounded(format: (value: number) => string) {
  return (known: number | null | undefined, silentCalls = 0) => {
    if (known == null || (silentCalls && !known)) return UNKNOWN;
    return silentCalls ? `at least ${format(known)}` : format(known);
  };
}

export const costSum = bounded(formatMoney);
export const tokenSum = bounded(formatNumber);

export function tokensOf(usage?: { inputTokens?: number | null; outputTokens?: number | null }): number | null {
  const { inputTokens, outputTokens } = usage ?? {};
  return inputTokens == null && outputTokens == null ? null : (inputTokens ?? 0) + (outputTokens ?? 0);
}
