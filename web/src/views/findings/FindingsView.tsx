import { keepPreviousData } from "@tanstack/react-query";
import { Gavel } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import { formatNumber, plural } from "@/lib/format";
import { useUrlQuery } from "@/lib/urls";
import { SEVERITIES } from "@/lib/words";
import {
  Button,
  Checkbox,
  Dialog,
  Page,
  PAGE,
  pageIn,
  Pager,
  Prose,
  Query,
  SeverityMark,
  Shortcuts,
  Table,
  type Column,
} from "@/ui";
import { SensorGaps } from "@/views/parts";
import { Basis, NoFindings } from "./Basis";
import { CopyTask } from "./CopyTask";
import { filterIn, Filters, type Filter } from "./Filters";
import { findingUrl, keyOf, TRIAGE_WORDS, type Finding } from "./finding";
import { FindingBadges } from "./FindingBadges";
import { Place } from "./Place";
import { TriageForm } from "./TriageForm";
import "./findings.css";

const COLUMNS: Column<Finding>[] = [
  { header: "Severity", width: "6.5rem", cell: ({ severity }) => <SeverityMark severity={severity} /> },
  { header: "Finding", cell: (finding) => <Summary finding={finding} /> },
  { header: "Place", width: "26%", cell: (finding) => <Place finding={finding} /> },
  {
    header: "Kind",
    width: "11rem",
    cell: ({ kind, sensor, aspect }) => (
      <>
        {kind}
        <div className="truncate muted small">{sensor ? `sensor: ${sensor}` : aspect}</div>
      </>
    ),
  },
];

export default function FindingsView() {
  const [query, update] = useUrlQuery();
  const [filter, page] = [filterIn(query), pageIn(query)];
  const params = { query: { ...filter, offset: page * PAGE, limit: PAGE } };
  const list = api.useQuery("get", "/api/findings", { params }, { placeholderData: keepPreviousData });
  const change = (name: string, to: string | number) => update({ page: null, [name]: to }, { replace: true });
  return (
    <Page title="Findings" fill note={list.data && !list.error && <Tally of={list.data} />}>
      <Filters filter={filter} onChange={change} />
      <Query of={list} loading="Reading the reviews">
        {(data) => (
          <>
            <SensorGaps gaps={data.sensorGaps} />
            <List
              key={query.toString()}
              data={data}
              filter={filter}
              page={page}
              onPage={(to) => change("page", to + 1)}
            />
            <Basis coverage={data.coverage} />
          </>
        )}
      </Query>
    </Page>
  );
}

function Tally({ of: { severities } }: { of: Schemas["FindingPage"] }) {
  return (
    <div className="findings-tally row wrapping">
      {SEVERITIES.filter((name) => severities[name]).map((name) => (
        <span key={name} className="mark number">
          <SeverityMark severity={name} /> {formatNumber(severities[name])}
        </span>
      ))}
    </div>
  );
}

interface ListProps {
  data: Schemas["FindingPage"];
  filter: Filter;
  page: number;
  onPage: (page: number) => void;
}

function List({ data: { findings, total, coverage, sensorGaps }, filter, page, onPage }: ListProps) {
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [triaging, setTriaging] = useState(false);
  const [outcome, setOutcome] = useState("");
  const root = useRef<HTMLElement>(null);
  // Only what is in sight is acted on.
  const listed = [...new Set(findings.map(({ fingerprint }) => fingerprint))];
  const chosen = listed.filter((fingerprint) => ticked.has(fingerprint));
  const all = chosen.length > 0 && chosen.length === listed.length;

  function toggle(fingerprint: string) {
    const next = new Set(ticked);
    if (!next.delete(fingerprint)) next.add(fingerprint);
    setTicked(next);
  }

  function step(by: number) {
    const rows = [...(root.current?.querySelectorAll("tbody tr") ?? [])];
    rows[rows.findIndex((row) => row.matches(":focus-within")) + by]?.querySelector("a")?.focus();
  }

  const tick: Column<Finding> = {
    header: "Select",
    hideHeader: true,
    width: "2.25rem",
    cell: (finding) => (
      <Checkbox
        label={`Select ${finding.title} at ${finding.place}`}
        hideLabel
        checked={ticked.has(finding.fingerprint)}
        onChange={() => toggle(finding.fingerprint)}
      />
    ),
  };
  const keys = {
    j: { does: "Next finding", run: () => step(1) },
    k: { does: "Previous finding", run: () => step(-1) },
    Enter: { does: "Open it at its line" },
    x: { does: "Select it", run: () => root.current?.querySelector<HTMLElement>("tr:focus-within input")?.click() },
    t: { does: "Triage the selected", run: () => setTriaging(chosen.length > 0) },
    "/": { does: "Search", run: () => document.querySelector<HTMLElement>("input[name=q]")?.focus() },
  };
  const narrowed = Boolean(filter.q) || filter.severity !== "info" || filter.show !== "counting";
  return (
    <section ref={root} className="findings-list card" aria-label="List">
      <div className="findings-bar row wrapping">
        <Checkbox
          label="Select all on this page"
          hideLabel
          checked={all}
          disabled={!listed.length}
          onChange={() => setTicked(new Set(all ? [] : listed))}
        />
        <strong role="status">
          {chosen.length ? `${chosen.length} selected` : `${plural(total, "finding")}${outcome}`}
        </strong>
        <Button small icon={Gavel} disabled={!chosen.length} onClick={() => setTriaging(true)}>
          Triage
        </Button>
        <CopyTask small fingerprints={chosen} />
        <div className="row push">
          <Pager page={page} total={total} onPage={onPage} />
          <Shortcuts keys={keys} />
        </div>
      </div>
      {total ? (
        <Table label="Findings" columns={[tick, ...COLUMNS]} rows={findings} rowKey={keyOf} />
      ) : (
        <NoFindings coverage={coverage} hasSensorGaps={sensorGaps.length > 0} path={filter.path} narrowed={narrowed} />
      )}
      {triaging && (
        <Dialog title={`Triage ${plural(chosen.length, "finding")}`} onClose={() => setTriaging(false)}>
          <TriageForm
            fingerprints={chosen}
            onCancel={() => setTriaging(false)}
            onDone={(state) => {
              setOutcome(` · ${chosen.length} now ${TRIAGE_WORDS[state].label.toLowerCase()}`);
              setTicked(new Set());
              setTriaging(false);
            }}
          />
        </Dialog>
      )}
    </section>
  );
}

function Summary({ finding }: { finding: Finding }) {
  return (
    <>
      <div className="row">
        <Link href={findingUrl(finding)} className="findings-title plain-link truncate" data-quiet={!finding.counts}>
          {finding.title}
        </Link>
        <FindingBadges finding={finding} />
      </div>
      <div className="truncate muted small">
        <Prose text={finding.description} />
      </div>
    </>
  );
}
