import type { ComponentProps, ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { formatCompact, formatDuration, formatMoney, formatNumber, plural, UNKNOWN } from "@/lib/format";
import { Facts, Loading, Notice, Prose, Query } from "@/ui";
import { Figures } from "@/views/parts";
import { describeCap } from "./caps";
import { refusedLabel } from "./fieldErrors";
import { Routes } from "./progress";

type Quote = Schemas["Quote"];

/** For an estimate's query: one that is out of sight is forgotten, so that it is never shown again as current. */
export const FORGETFUL = { gcTime: 0 };

interface EstimateProps {
  title: string;
  quote: ComponentProps<typeof Query<Quote>>["of"];
  /** Whether the quote is for what the form holds now. */
  current: boolean;
  valid: boolean;
  /** Shown with the quote. */
  children?: ReactNode;
}

export function Estimate({ title, quote, current, valid, children }: EstimateProps) {
  const refused = refusedLabel(quote.error);
  return (
    <section className="runs-estimate stack" aria-label="Estimate" aria-live="polite">
      <h3>{title}</h3>
      {!valid && <p className="muted">Correct the cap to see the estimate.</p>}
      {valid && !current && <Loading label="Estimating" />}
      {valid && current && refused && <p className="muted">Correct “{refused}” to see the estimate.</p>}
      {valid && current && !refused && (
        <Query of={quote} loading="Estimating">
          {(data) => (
            <>
              <Terms quote={data} />
              {children}
            </>
          )}
        </Query>
      )}
    </section>
  );
}

/** For a dialog's footer, so that on a phone the price is beside the button that agrees to it. */
export function Price({ quote: { estimate } }: { quote: Quote }) {
  const tokens = `${formatCompact(estimate.inputTokens + estimate.outputTokens)} tokens`;
  return <strong className="runs-price number">≈ {estimate.cost == null ? tokens : formatMoney(estimate.cost)}</strong>;
}

type Count = keyof Schemas["Estimate"]["units"];

const UNITS: Record<Count, string> = {
  toReview: "to review",
  incremental: "of them by the change alone",
  fresh: "already fresh",
  carried: "carried over",
  kept: "paid for on this machine already",
  renewed: "updated from the sensors",
  unsupported: "unsupported",
  blocked: "that cannot be stored",
};

/** All that starting a run is consent to. */
export function Terms({ quote: { estimate, packaging, obstacle, notes, hasWork, exceedsCap } }: { quote: Quote }) {
  const units = (Object.keys(UNITS) as Count[])
    .filter((name) => estimate.units[name])
    .map((name) => `${formatNumber(estimate.units[name])} ${UNITS[name]}`);
  const makesCalls = estimate.operations > 0;
  return (
    <>
      {makesCalls && (
        <Figures
          figures={{
            Cost: estimate.cost == null ? UNKNOWN : `≈ ${formatMoney(estimate.cost)}`,
            Tokens: `≈ ${formatCompact(estimate.inputTokens + estimate.outputTokens)}`,
            Calls: formatNumber(estimate.operations),
          }}
        />
      )}
      {!hasWork && <strong>There is nothing to review.</strong>}
      <Facts facts={{ Units: units.join(", ") || "none in scope", ...(makesCalls && callFacts(estimate)) }} />
      {hasWork && !makesCalls && <p className="muted small">This needs no call, and costs nothing.</p>}
      {obstacle && (
        <Notice tone="danger">
          <Prose text={obstacle} />
        </Notice>
      )}
      {exceedsCap && (
        <Notice tone="warning">The cap is below the estimate. The riskiest units go first; the rest is left.</Notice>
      )}
      {packaging.map(({ path, line, why }) => (
        <Notice key={path + line}>
          Starting adds <code>{line}</code> to <code>{path}</code>: <Prose text={why} />
        </Notice>
      ))}
      {notes.map((note) => (
        <Notice key={note}>
          <Prose text={note} />
        </Notice>
      ))}
      {makesCalls && (
        <p className="muted small">
          {estimate.cost == null ? "The model has no known price." : "At list price."} The length of answers is{" "}
          {estimate.samples ? `learned from ${plural(estimate.samples, "earlier call")}` : "a guess: no earlier calls"}.
        </p>
      )}
    </>
  );
}

function callFacts(estimate: Schemas["Estimate"]) {
  return {
    Agent: estimate.agent,
    Model: <Routes routes={estimate.routes} />,
    "Code goes to": estimate.destination,
    Tokens: `about ${formatNumber(estimate.inputTokens)} in, ${formatNumber(estimate.outputTokens)} out`,
    Verifying: estimate.verifications > 0 && `about ${formatNumber(estimate.verifications)} of the calls`,
    Time: estimate.seconds != null && `about ${formatDuration(estimate.seconds)}`,
    Cap: describeCap(estimate.cap),
  };
}
