import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { capitalize, plural } from "@/lib/format";
import { launcherUrl, url } from "@/lib/urls";
import { KINDS, type Kind } from "@/lib/words";
import { CoverageBar, Mean } from "@/ui";

interface Props {
  coverage: Schemas["Overview"]["coverage"];
  chosen: Kind;
  onChoose: (kind: Kind) => void;
}

export function KindCards({ coverage, chosen, onChoose }: Props) {
  return (
    <div className="overview-kinds" role="radiogroup" aria-label="The kind that is shown below">
      {KINDS.map((kind) => (
        <div key={kind} className="card overview-kind" role="group" aria-label={capitalize(kind)}>
          <label>
            <input type="radio" name="kind" checked={kind === chosen} onChange={() => onChoose(kind)} />
            {capitalize(kind)}
          </label>
          {coverage[kind] && <KindCoverage kind={kind} coverage={coverage[kind]} />}
        </div>
      ))}
    </div>
  );
}

function KindCoverage({ kind, coverage }: { kind: Kind; coverage: Schemas["Coverage"] }) {
  const { fresh = 0, unsupported = 0 } = coverage.states;
  const waiting = coverage.units - fresh - unsupported;
  return (
    <>
      <div className="overview-kind-links small">
        {coverage.findings > 0 && <Link href={url("/findings", { kind })}>Findings</Link>}
        {waiting > 0 && <Link href={launcherUrl({ kind })}>Review {plural(waiting, "file")}</Link>}
      </div>
      <Mean score={coverage.meanOfFresh} fresh={fresh} total={coverage.units} size="large" />
      <CoverageBar counts={coverage.states} legend />
    </>
  );
}
