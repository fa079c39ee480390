import { ApiError } from "@/api/errors";
import { Prose } from "@/ui";

/** The labels of the fields that show their own error, by their name in a request. */
export const LABELS = {
  paths: "Scope",
  agent: "Agent",
  model: "Model",
  thinking: "Thinking level",
  maxTokens: "Token cap",
  maxCost: "Cost cap (USD)",
  since: "Only files changed since",
} as const;

type Name = keyof typeof LABELS;

/** The label of the field that the server refused, if it shows its own error. */
export function refusedLabel(error: unknown): string | undefined {
  return error instanceof ApiError ? LABELS[error.field as Name] : undefined;
}

/** A field's label, and the error if that is about this field. */
export function labelled(name: Name, error: unknown) {
  const isRefused = error instanceof ApiError && error.field === name;
  return { label: LABELS[name], error: isRefused ? <Prose text={`${error.message} ${error.nextStep}`} /> : undefined };
}
