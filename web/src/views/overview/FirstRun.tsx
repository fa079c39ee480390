import { Play } from "lucide-react";
import { useLocation } from "wouter";
import { api, type Schemas } from "@/api/client";
import { useLiveRun } from "@/api/events";
import { formatCompact, formatMoney, formatNumber, plural } from "@/lib/format";
import { launcherUrl, runUrl } from "@/lib/urls";
import { Button, Card, ErrorNotice, Facts, LinkButton, Notice, Prose, Query } from "@/ui";

// Starting is consent to the estimate of the same request.
const REQUEST = { body: { kind: "code", level: "file" } } as const;

export function FirstRun() {
  const run = useLiveRun();
  if (run) {
    return (
      <Notice
        action={
          <LinkButton href={runUrl(run.runId)} small>
            Watch the run
          </LinkButton>
        }
      >
        A run is under way. Its statements appear here as they arrive.
      </Notice>
    );
  }
  return (
    <Card
      title="No file has been reviewed yet"
      note="This is an estimate for a first code review. Nothing is sent until you start it."
    >
      <Offer />
    </Card>
  );
}

function Offer() {
  const [, navigate] = useLocation();
  const quote = api.useQuery("post", "/api/estimate", REQUEST);
  const start = api.useMutation("post", "/api/runs", { onSuccess: (run) => navigate(runUrl(run.runId)) });
  return (
    <Query of={quote} loading="Estimating">
      {({ estimate, packaging, obstacle }) => (
        <div className="stack">
          <div className="overview-offer">
            <Figures estimate={estimate} />
            <Terms estimate={estimate} />
          </div>
          {packaging.map(({ path, line, why }) => (
            <Notice key={path + line}>
              The run adds <code>{line}</code> to <code>{path}</code>: <Prose text={why} />
            </Notice>
          ))}
          {[...estimate.notes, obstacle].map(
            (note) =>
              note && (
                <Notice key={note} tone={note === obstacle ? "warning" : "neutral"}>
                  <Prose text={note} />
                </Notice>
              ),
          )}
          <ErrorNotice error={start.error} />
          <div className="row">
            <Button
              variant="primary"
              icon={Play}
              busy={start.isPending}
              disabled={Boolean(obstacle) || quote.isFetching}
              onClick={() => start.mutate(REQUEST)}
            >
              Start the first review
            </Button>
            <LinkButton href={launcherUrl()}>Choose scope, model or cap</LinkButton>
          </div>
        </div>
      )}
    </Query>
  );
}

function Figures({ estimate }: { estimate: Schemas["Estimate"] }) {
  const { cost, units, operations, inputTokens, outputTokens, samples } = estimate;
  const figures = [
    ["Estimated cost", formatMoney(cost), cost == null ? "the model has no known price" : "at list price"],
    ["Files", formatNumber(units.toReview), `in ${plural(operations, "call")}`],
    [
      "Estimated tokens",
      formatCompact(inputTokens + outputTokens),
      `${formatCompact(outputTokens)} of them output${samples ? "" : ", a guess"}`,
    ],
  ];
  return (
    <dl className="overview-figures">
      {figures.map(([name, value, note]) => (
        <div key={name}>
          <dt className="muted small">{name}</dt>
          <dd className="figure">{value}</dd>
          <dd className="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

function Terms({ estimate }: { estimate: Schemas["Estimate"] }) {
  const { maxTokens, maxCost } = estimate.cap;
  const caps = [maxTokens != null && plural(maxTokens, "token"), maxCost != null && formatMoney(maxCost)];
  const models = estimate.routes.map(({ model, thinking }) => (thinking ? `${model}, thinking ${thinking}` : model));
  return (
    <Facts
      facts={{
        Agent: estimate.agent,
        Model: [...new Set(models)].join("; ") || null,
        "Code goes to": estimate.destination,
        Cap: caps.filter(Boolean).join(" and ") || "none",
      }}
    />
  );
}
