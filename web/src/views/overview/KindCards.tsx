import { Link } from "wouter";
import type { Schemas } from "@/api/client";
import { capitalize, plural } from "@/lib/format";
import { launcherUrl, url } from "@/lib/urls";
import { KINDS, type Kind } from "@/lib/words";
import { CoverageBar, Mean } from "@/ui";
import { SeverityCounts, type Severities } from "@/views/parts";

interface Props {
  coverage: Schemas["Overview"]["coverage"];
  findings?: Schemas["OpenFindings"]["byKind"];
  chosen: Kind;
  onChoose: (kind: Kind) => void;
}

export function KindCards({ coverage, findings, chosen, onChoose }: Props) {
  return (
    <div className="overview-kinds" role="radiogroup" aria-label="The kind that is shown below">
      {KINDS.map((kind) => (
        <div key={kind} className="card overview-kind" role="group" aria-label={capitalize(kind)}>
          <label>
            <input type="radio" name="kind" checked={kind === chosen} onChange={() => onChoose(kind)} />
            {capitalize(kind)}
          </label>
          {coverage[kind] && <KindCoverage kind={kind} coverage={coverage[kind]} findings={findings?.[kind] ?? {}} />}
        </div>
      ))}
    </div>
  );
}

interface KindCoverageProps {
  kind: Kind;
  coverage: Schemas["Coverage"];
  findings: Severities;
}

function KindCoverage({ kind, coverage, findings }: KindCoverageProps) {
  const { fresh = 0, unsupported = 0 } = coverage.states;
  const waiting = coverage.units - fresh - unsupported;
  return (
    <>
      <div className="overview-kind-links small">
        {Object.keys(findings).length > 0 && <Link href={url("/findings", { kind })}>Findings</Link>}
        {waiting > 0 && <Link href={launcherUrl({ kind })}>Review {plural(waiting, "file")}</Link>}
      </div>
      <div className="row wrapping">
        <Mean score={coverage.meanOfFresh} fresh={fresh} total={coverage.units} />
        <span className="push">
          <SeverityCounts counts={{ critical: findings.critical, high: findings.high }} compact />
        </span>
      </div>
      <CoverageBar counts={coverage.states} legend />
    </>
  );
}
