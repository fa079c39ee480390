import { ListFilter } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { capitalize } from "@/lib/format";
import { KINDS, oneOf } from "@/lib/words";
import { Button, SelectField, TextField } from "@/ui";

/** Each choice by its parameter in the address. The first option is the default. */
const CHOICES = {
  kind: {
    label: "Kind",
    options: { all: "Every kind", ...Object.fromEntries(KINDS.map((kind) => [kind, capitalize(kind)])) } as Record<
      "all" | (typeof KINDS)[number],
      string
    >,
  },
  severity: {
    label: "Least severity",
    options: {
      info: "Any severity",
      low: "Low and above",
      medium: "Medium and above",
      high: "High and above",
      critical: "Critical",
    },
  },
  show: {
    label: "Triage state",
    options: {
      counting: "Those that count",
      open: "Open",
      accepted: "Accepted",
      waived: "Waived",
      "false-positive": "False positives",
      all: "All, dismissed too",
    },
  },
  only: {
    label: "Label",
    options: { "": "Any label", "to-be-rechecked": "To be rechecked", unanchored: "Unanchored" },
  },
  order: {
    label: "Order",
    options: {
      severity: "Worst first",
      verified: "Verified first",
      new: "Newest first",
      churn: "Most changed code first",
      path: "By path",
    },
  },
  group: {
    label: "Group",
    options: {
      none: "No groups",
      file: "Group by file",
      folder: "Group by folder",
      owner: "Group by owner",
      like: "Group like findings",
    },
  },
};

function chosenIn<T extends string>(options: Record<T, string>, text: string | null): T {
  const names = Object.keys(options) as T[];
  return oneOf(names, text) ?? names[0]!;
}

export function filterIn(query: URLSearchParams) {
  return {
    kind: chosenIn(CHOICES.kind.options, query.get("kind")),
    severity: chosenIn(CHOICES.severity.options, query.get("severity")),
    show: chosenIn(CHOICES.show.options, query.get("show")),
    only: chosenIn(CHOICES.only.options, query.get("only")),
    order: chosenIn(CHOICES.order.options, query.get("order")),
    group: chosenIn(CHOICES.group.options, query.get("group")),
    path: query.get("path") ?? "",
    q: query.get("q") ?? "",
  };
}

export type Filter = ReturnType<typeof filterIn>;

export interface FilterProps {
  filter: Filter;
  onChange: (name: keyof Filter, to: string) => void;
}

export function Choice({ name, filter, onChange }: FilterProps & { name: keyof typeof CHOICES }) {
  const { label, options } = CHOICES[name];
  return (
    <SelectField label={label} hideLabel value={filter[name]} onChange={(event) => onChange(name, event.target.value)}>
      {Object.entries(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </SelectField>
  );
}

const NARROWING = ["kind", "severity", "show", "only"] as const;

export function Filters({ filter, onChange, onLeave }: FilterProps & { onLeave: () => void }) {
  // A phone shows all but the search only on request.
  const [unfolded, setUnfolded] = useState(false);
  const unfiltered = filterIn(new URLSearchParams());
  const inUse = ([...NARROWING, "path"] as const).filter((name) => filter[name] !== unfiltered[name]).length;

  function leave(event: KeyboardEvent) {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.nativeEvent.isComposing) return;
    event.preventDefault();
    onLeave();
  }

  const text = (name: "q" | "path") => ({
    hideLabel: true,
    type: "search",
    autoComplete: "off",
    name,
    value: filter[name],
    onChange: (event: { target: { value: string } }) => onChange(name, event.target.value),
    onKeyDown: leave,
  });
  return (
    <div className="findings-filters row wrapping" role="search" data-unfolded={unfolded}>
      <TextField label="Search findings" placeholder="Search text, code, fix or id" {...text("q")} />
      <Button icon={ListFilter} aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        Filters{inUse > 0 && ` (${inUse})`}
      </Button>
      <TextField label="Path" placeholder="Any part of a path" {...text("path")} />
      {NARROWING.map((name) => (
        <Choice key={name} name={name} filter={filter} onChange={onChange} />
      ))}
    </div>
  );
}
