import { Play } from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatCompact, formatNumber, UNKNOWN } from "@/lib/format";
import { LinkButton, type Column } from "@/ui";

type Rates = readonly Schemas["Rates"][];

export const unknown = <span className="muted">{UNKNOWN}</span>;
export const tokens = (count: number | null) => (count == null ? unknown : formatNumber(count));

// Rates such as $0.125 are exact, and rounding them to cents would misquote them.
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });

/** The rates per million tokens. Those of long prompts stand below the usual ones. */
export function priceColumns<Row>(
  ratesOf: (row: Row) => Rates | undefined,
  isFree: (row: Row) => boolean,
): Column<Row>[] {
  function column(header: string, field: "input" | "cacheRead" | "output"): Column<Row> {
    return {
      header,
      numeric: true,
      sortBy: (row) => (isFree(row) ? 0 : ratesOf(row)?.[0]?.[field]),
      cell: (row) => {
        if (isFree(row)) return <span className="muted">free</span>;
        const [usual, ...longer] = ratesOf(row) ?? [];
        if (usual?.[field] == null) return unknown;
        return (
          <>
            {dollars.format(usual[field])}
            {longer.map(({ minPromptTokens = 1, [field]: rate }) => (
              <div key={minPromptTokens} className="muted small">
                {field === "input" && `over ${formatCompact(minPromptTokens - 1)}: `}
                {rate == null ? UNKNOWN : dollars.format(rate)}
              </div>
            ))}
          </>
        );
      },
    };
  }
  return [column("Input", "input"), column("Cached", "cacheRead"), column("Output", "output")];
}

export function Launch({ href, model }: { href: string; model: string }) {
  return (
    <LinkButton small icon={Play} href={href}>
      Estimate <span className="visually-hidden">a run with {model}</span>
    </LinkButton>
  );
}
