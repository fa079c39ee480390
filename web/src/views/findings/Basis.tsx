import { Inbox } from "lucide-react";
import type { Schemas } from "@/api/client";
import { capitalize, formatNumber, plural } from "@/lib/format";
import { launcherUrl } from "@/lib/urls";
import { KINDS, noneReviewed } from "@/lib/words";
import { CoverageBar, EmptyState, LinkButton } from "@/ui";
import type { Filter } from "./Filters";

type Coverages = Schemas["FindingPage"]["coverage"];

function byKind(coverage: Coverages) {
  return KINDS.flatMap((kind) => {
    const found = coverage[kind];
    return found ? [{ kind, ...found, fresh: found.states.fresh ?? 0 }] : [];
  });
}

/** A list of findings says nothing of the files that nobody has read. */
export function Basis({ coverage }: { coverage: Coverages }) {
  return (
    <section className="findings-basis small" aria-label="Coverage">
      <span className="muted">This list rests on</span>
      {byKind(coverage).map(({ kind, units, states, fresh }) => (
        <div key={kind} className="row">
          <strong>{capitalize(kind)}</strong>
          <CoverageBar counts={states} />
          <span className="muted number">
            {formatNumber(fresh)} of {plural(units, "file")} fresh
          </span>
        </div>
      ))}
    </section>
  );
}

interface NoFindingsProps {
  coverage: Coverages;
  hasSensorGaps: boolean;
  filter: Filter;
}

export function NoFindings({ coverage, hasSensorGaps, filter }: NoFindingsProps) {
  const { path } = filter;
  const narrowed = Boolean(filter.q || filter.only) || filter.severity !== "info" || filter.show !== "counting";
  const kinds = byKind(coverage);
  if (kinds.every(({ units }) => !units)) {
    return (
      <EmptyState icon={Inbox} title={path ? `No file in scope has ${path} in its path` : "No file is in scope"}>
        {path && "Give any part of a path, or start with ./ for one file or folder."}
      </EmptyState>
    );
  }
  const gaps = kinds.filter(({ fresh, units }) => fresh < units);
  let title = "No finding counts";
  if (kinds.every(noneReviewed)) title = "No file has been reviewed";
  else if (narrowed) title = "No finding matches";
  const action = gaps[0] && (
    <LinkButton
      variant="primary"
      href={launcherUrl({ path: path.startsWith("./") ? path.slice(2) : undefined, kind: gaps[0].kind })}
    >
      Estimate a review
    </LinkButton>
  );
  const lacking = gaps.map(({ kind, units, fresh }) => `${plural(units - fresh, "file")} for ${kind}`);
  return (
    <EmptyState icon={Inbox} title={title} action={action}>
      {gaps.length
        ? `That does not mean that the code is sound. Without a fresh review: ${lacking.join(", ")}.`
        : "Every file here has a fresh review."}
      {hasSensorGaps && " Not every sensor could check the code, so findings may be missing."}
    </EmptyState>
  );
}
