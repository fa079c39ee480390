import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, ChevronDown, ChevronUp } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import { queryClient } from "@/api/cache";
import { api, type Schemas } from "@/api/client";
import { formatNumber } from "@/lib/format";
import { Badge, Button, Checkbox, IconButton, Prose, Query, SeverityMark } from "@/ui";
import { CodeExcerpt, PlaceLink, tokensQuery } from "@/views/parts";
import { findingUrl, quoteCaption, type Row } from "./finding";
import { RowBadges } from "./FindingBadges";
import { History } from "./History";
import { ProblemAndFix } from "./ProblemAndFix";
import type { Selection } from "./useInbox";

export const detailQuery = (row: Row | undefined) =>
  api.queryOptions("get", "/api/findings/detail", { params: { query: { key: row?.key ?? "" } } }, { enabled: !!row });

export const useDetail = (row: Row | undefined) => useQuery(detailQuery(row));

/** So that the next finding is there at once. A failure is left for the view to meet and show. */
export function fetchAhead(rows: Row[]) {
  for (const row of rows) {
    void queryClient.ensureQueryData(detailQuery(row)).then(
      (detail) => detail?.excerpt && queryClient.prefetchQuery(tokensQuery(detail.excerpt)),
      () => undefined,
    );
  }
}

interface DetailProps {
  row: Row;
  of: ReturnType<typeof useDetail>;
  index: number;
  total: number;
  selection: Selection;
  onMove: (index: number) => void;
  onBack: () => void;
}

export function Detail({ row, of: detail, index, total, selection, onMove, onBack }: DetailProps) {
  const finding = detail.data?.finding;
  return (
    <div className="findings-detail stack" role="group" aria-label="Details" tabIndex={0}>
      <header>
        <div className="row">
          <Button small className="findings-back" icon={ArrowLeft} onClick={onBack}>
            List
          </Button>
          <SeverityMark severity={row.severity} />
          <span className="findings-kind muted truncate">
            {finding && `${finding.kind} · ${finding.sensor ?? finding.aspect}`}
          </span>
          <span className="muted small number one-line push">
            {formatNumber(index + 1)} of {formatNumber(total)}
          </span>
          <Checkbox
            label="Select this finding"
            title="Select this finding (x)"
            hideLabel
            checked={selection.hasAll([row])}
            onChange={() => selection.toggle([row])}
          />
          <IconButton small icon={ChevronUp} label="Previous (k)" disabled={!index} onClick={() => onMove(index - 1)} />
          <IconButton
            small
            icon={ChevronDown}
            label="Next (j)"
            disabled={index + 1 >= total}
            onClick={() => onMove(index + 1)}
          />
        </div>
        <h2 className="wrap">
          <Prose text={row.title} />
        </h2>
        <div className="row wrapping">
          {finding ? (
            <Link href={findingUrl(finding)} className="mono list-link" title="Open it in the Code view">
              {row.place}
            </Link>
          ) : (
            <span className="mono wrap">{row.place}</span>
          )}
          <RowBadges row={row} />
        </div>
      </header>
      <Query of={detail}>
        {(data) => (data ? <Body detail={data} /> : <p className="muted">No review holds this finding any more.</p>)}
      </Query>
    </div>
  );
}

const Body = memo(function Body({ detail }: { detail: Schemas["FindingDetail"] }) {
  const { finding, excerpt, related } = detail;
  const caption = quoteCaption(finding) ?? (excerpt ? undefined : "The code that was quoted");
  return (
    <div className="findings-body" data-finding={finding.shortId}>
      <div className="stack">
        <ProblemAndFix finding={finding} />
      </div>
      <div className="stack">
        {excerpt && (
          <div>
            <p className="caption">Code</p>
            <CodeExcerpt excerpt={excerpt} marked />
          </div>
        )}
        {finding.quote && caption && (
          <div>
            <p className="caption">{caption}</p>
            <pre className="quoted">{finding.quote}</pre>
          </div>
        )}
        {related.map((code, at) => (
          <Related key={at} code={code} kind={finding.kind} />
        ))}
      </div>
      <History detail={detail} />
    </div>
  );
});

function Related({ code, kind }: { code: Schemas["RelatedCode"]; kind: Schemas["ShownFinding"]["kind"] }) {
  const { path, name, isUse, hasChanged, excerpts } = code;
  return (
    <div role="group" aria-label="Related code" className="findings-related">
      <p className="caption wrap">
        It rests on {isUse && "a use of"} <code>{name}</code> in{" "}
        <PlaceLink path={path} place={path} line={excerpts[0]?.line ?? null} kind={kind} />{" "}
        {hasChanged && <Badge tone="warning">changed since</Badge>}
      </p>
      {excerpts.map((excerpt) => (
        <CodeExcerpt key={excerpt.line} excerpt={excerpt} />
      ))}
    </div>
  );
}
