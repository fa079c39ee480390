import type { ReactNode } from "react";
import { Link } from "wouter";
import { capitalize, formatNumber, formatMoney, formatSeen, plural } from "@/lib/format";
import { runUrl } from "@/lib/urls";
import { KINDS, type Kind } from "@/lib/words";
import { Badge, Facts, Prose, Tabs, Time } from "@/ui";
import { Aspects } from "@/views/parts";
import { keyOf, type Finding } from "../findings/finding";
import { FindingCard, type Choice } from "./FindingCard";
import { ReviewSummary } from "./ReviewSummary";
import { isBranch, type Listing, type Review, type Unit } from "./unit";

interface PaneProps {
  unit: Unit;
  kind: Kind;
  onKind: (kind: Kind) => void;
  listing: Listing;
  choice: Choice;
}

export function Pane({ unit, kind, onKind, listing: { agent, sensed, evidence }, choice }: PaneProps) {
  const { node } = unit;
  const review = unit.statements[kind];
  const state = node.statuses[kind]?.state;
  const tabs = KINDS.map((id) => {
    const count = unit.findings.filter((finding) => finding.kind === id && finding.counts).length;
    const badge = count > 0 && <Badge title={plural(count, "finding")}>{count}</Badge>;
    return {
      id,
      label: (
        <span className="mark">
          {capitalize(id)} {badge}
        </span>
      ),
    };
  });
  const cards = (findings: Finding[], decidable: boolean) =>
    findings.length > 0 && (
      <ul className="code-findings plain-list">
        {findings.map((finding) => (
          <FindingCard key={keyOf(finding)} {...{ finding, node, choice, decidable }} />
        ))}
      </ul>
    );
  const keys = agent.length > 0 && (
    <span className="muted small">
      <kbd>j</kbd> <kbd>k</kbd> step, <kbd>t</kbd> triage
    </span>
  );
  return (
    <Tabs label="Kind" tabs={tabs} value={kind} onChange={onKind}>
      {!isBranch(node) && <ReviewSummary unit={unit} kind={kind} />}
      <Section title="Findings" note={keys}>
        {cards(agent, true) || <p className="muted">{whyNone(review)}</p>}
      </Section>
      {review && (
        <Section title="Aspects">
          <Aspects aspects={review.aspects} state={state} />
        </Section>
      )}
      {(review || sensed.length > 0) && (
        <Section title="Sensor evidence" note={<span className="muted small">from tools, not the agent</span>}>
          {review && <Sensors review={review} />}
          {cards(sensed, true)}
          {cards(evidence, false)}
        </Section>
      )}
      {review && (
        <Section title="Provenance">
          <Provenance review={review} />
        </Section>
      )}
    </Tabs>
  );
}

function whyNone(review: Review | undefined): string {
  if (!review) return "There is no review of its own, so nothing is known.";
  return review.coversText ? "The reviewer reported none." : "The reviewer reported none in the earlier version.";
}

function Section({ title, note, children }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <section className="code-section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note}
      </header>
      {children}
    </section>
  );
}

function Sensors({ review: { sensors } }: { review: Review }) {
  if (!sensors.length) return <p className="muted">No sensor took part in this review.</p>;
  return sensors.map(({ id, version, available, unavailableReason, findings, suppressed, scannedAt }) => (
    <div key={id} className="wrap">
      <div className="row wrapping">
        <strong title={version}>{id}</strong>
        {!available && <Badge tone="warning">{findings.length > 0 ? "partial" : "unavailable"}</Badge>}
        <span className="muted">
          {(available || findings.length > 0) && `${plural(findings.length, "finding")}, `}
          {suppressed > 0 && `${suppressed} suppressed, `}
          <Time value={scannedAt} />
        </span>
      </div>
      {unavailableReason && (
        <p className="muted small">
          When this was reviewed: <Prose text={unavailableReason} />
        </p>
      )}
    </div>
  ));
}

function describeReading({ reading }: Review): string | null {
  if (!reading) return null;
  if (reading.mode === "digest") return `A digest, with ${formatSeen(reading.shareSeen)} of the source`;
  if (reading.mode === "full") return (reading.parts ?? 1) > 1 ? `In full, in ${reading.parts} parts` : "In full";
  const from = reading.fromHash?.replace("sha256:", "").slice(0, 8);
  return `Incrementally from ${from}; ${plural(reading.changedLines ?? 0, "line")} changed since a full reading`;
}

function Provenance({ review }: { review: Review }) {
  const { reviewer, reading, guidelines } = review;
  const { usage, runId, requestedThinkingLevel: thinking } = reviewer;
  return (
    <Facts
      facts={{
        Agent: `${reviewer.agent} ${reviewer.agentVersion ?? ""}`,
        Model: [reviewer.model, thinking && `${thinking} thinking`, reading?.tier && `${reading.tier} tier`]
          .filter(Boolean)
          .join(", "),
        When: <Time value={review.reviewedAt} />,
        Read: describeReading(review),
        "Renamed from": reading?.renamedFrom ?? undefined,
        Guidelines: guidelines.length > 0 && guidelines.join(", "),
        Tokens: usage ? `${formatNumber(usage.inputTokens)} in, ${formatNumber(usage.outputTokens)} out` : null,
        "List price": formatMoney(reading?.costUsd),
        Run: runId ? <Link href={runUrl(runId)}>{runId}</Link> : undefined,
      }}
    />
  );
}
