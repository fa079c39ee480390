import { capitalize } from "@/lib/format";
import { KINDS, oneOf, SEVERITIES, type Severity } from "@/lib/words";
import { Segmented, SelectField, TextField } from "@/ui";

const SHOWN = {
  counting: "Those that count",
  open: "Open",
  accepted: "Accepted",
  waived: "Waived",
  "false-positive": "False positives",
  all: "All, dismissed too",
};
const KIND_OPTIONS = ["all", ...KINDS] as const;

export function filterIn(query: URLSearchParams) {
  return {
    kind: oneOf(KIND_OPTIONS, query.get("kind")) ?? "all",
    severity: oneOf(SEVERITIES, query.get("severity")) ?? "info",
    show: oneOf(Object.keys(SHOWN) as (keyof typeof SHOWN)[], query.get("show")) ?? "counting",
    path: query.get("path") ?? "",
    q: query.get("q") ?? "",
  };
}

export type Filter = ReturnType<typeof filterIn>;

function thresholdLabel(severity: Severity): string {
  if (severity === "info") return "Any severity";
  if (severity === "critical") return "Critical";
  return `${capitalize(severity)} and above`;
}

export function Filters({ filter, onChange }: { filter: Filter; onChange: (name: keyof Filter, to: string) => void }) {
  const bound = (name: keyof Filter) => ({
    hideLabel: true,
    name,
    value: filter[name],
    onChange: (event: { target: { value: string } }) => onChange(name, event.target.value),
  });
  return (
    <div className="findings-filters row wrapping" role="search">
      <TextField label="Search findings" type="search" placeholder="Search title, text or rule" {...bound("q")} />
      <TextField label="Folder or file" type="search" placeholder="In folder or file" {...bound("path")} />
      <Segmented
        label="Kind"
        options={KIND_OPTIONS}
        value={filter.kind}
        onChange={(kind) => onChange("kind", kind)}
        render={capitalize}
      />
      <SelectField label="Least severity" {...bound("severity")}>
        {SEVERITIES.toReversed().map((name) => (
          <option key={name} value={name}>
            {thresholdLabel(name)}
          </option>
        ))}
      </SelectField>
      <SelectField label="Triage state" {...bound("show")}>
        {Object.entries(SHOWN).map(([name, label]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </SelectField>
    </div>
  );
}
