import { Play } from "lucide-react";
import { useLocation } from "wouter";
import { api } from "@/api/client";
import { useLiveRun } from "@/api/events";
import { launcherUrl, runUrl } from "@/lib/urls";
import { Button, Card, ErrorNotice, LinkButton, Notice, Query } from "@/ui";
import { Terms } from "../runs/Estimate";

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
        A run is under way. Its reviews appear here as they arrive.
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
      {(offered) => (
        <div className="stack">
          <Terms quote={offered} />
          <ErrorNotice error={start.error} />
          <div className="row">
            <Button
              variant="primary"
              icon={Play}
              busy={start.isPending}
              disabled={Boolean(offered.obstacle) || quote.isFetching}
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
