import type { Schemas } from "@/api/client";
import { formatExactMoney, plural } from "@/lib/format";
import { TextField } from "@/ui";
import { labelled } from "./fieldErrors";

/** As typed. A number field would report a typing mistake as empty, which means no cap. */
export interface CapText {
  tokens: string;
  cost: string;
}

const TOKENS = /^(\d{0,15}|\d{1,3}(,\d{3}){1,4})$/;
const COST = /^(\d{0,9}|\d{0,9}\.\d+)$/;

/** Null while one of them is no number. */
export function readCap(text: CapText): Schemas["Cap"] | null {
  if (!TOKENS.test(text.tokens) || !COST.test(text.cost)) return null;
  const read = (figure: string) => (figure ? Number(figure.replaceAll(",", "")) : undefined);
  return { maxTokens: read(text.tokens), maxCost: read(text.cost) };
}

export function capText({ maxTokens, maxCost }: Schemas["Cap"]): CapText {
  const cost = maxCost?.toLocaleString("en-US", { useGrouping: false, maximumFractionDigits: 20 });
  return { tokens: String(maxTokens ?? ""), cost: cost ?? "" };
}

export function describeCap({ maxTokens, maxCost }: Schemas["Cap"]): string {
  const parts = [maxTokens != null && plural(maxTokens, "token"), maxCost != null && formatExactMoney(maxCost)];
  return parts.filter(Boolean).join(" and ") || "none";
}

interface CapFieldsProps {
  value: CapText;
  onChange: (value: CapText) => void;
  placeholder: string;
  /** The estimate's. */
  error: unknown;
}

export function CapFields({ value, onChange, placeholder, error }: CapFieldsProps) {
  const tokens = labelled("maxTokens", error);
  const cost = labelled("maxCost", error);
  return (
    <div className="runs-pair">
      <TextField
        label={tokens.label}
        inputMode="numeric"
        placeholder={placeholder}
        value={value.tokens}
        error={TOKENS.test(value.tokens) ? tokens.error : "Write a whole number."}
        onChange={(event) => onChange({ ...value, tokens: event.target.value.trim() })}
      />
      <TextField
        label={cost.label}
        inputMode="decimal"
        placeholder={placeholder}
        value={value.cost}
        error={COST.test(value.cost) ? cost.error : "Write an amount such as 2.50."}
        onChange={(event) => onChange({ ...value, cost: event.target.value.trim() })}
      />
    </div>
  );
}
