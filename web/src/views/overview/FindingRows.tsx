import clsx from "clsx";
import { Link } from "wouter";
import { SeverityMark } from "@/ui";
import { findingUrl, type Finding } from "../findings/finding";
import { FindingBadges } from "../findings/FindingBadges";
import { Place } from "../findings/Place";

interface Props {
  label: string;
  findings: Finding[];
  /** Only severity and title, for a narrow card. */
  brief?: boolean;
  /** They no longer stand, so there is nothing to open. */
  ended?: boolean;
}

export function FindingRows({ label, findings, brief, ended }: Props) {
  if (!findings.length) return null;
  return (
    <ul className={clsx("overview-rows plain-list", { brief })} aria-label={label}>
      {findings.map((finding, index) => (
        <li key={index} title={`${finding.title}\n${finding.place}`}>
          <SeverityMark severity={finding.severity} compact={brief} />
          <span className="row">
            {ended ? (
              <span className="truncate muted">{finding.title}</span>
            ) : (
              <Link href={findingUrl(finding)} className="plain-link truncate">
                {finding.title}
              </Link>
            )}
            {!brief && <FindingBadges finding={finding} />}
          </span>
          {!brief && (
            <>
              <span className="muted">{finding.kind}</span>
              <Place finding={finding} />
            </>
          )}
        </li>
      ))}
    </ul>
  );
}
