import { api } from "@/api/client";
import { formatPercent, formatTime } from "@/lib/format";
import { Badge, Button, Card, Prose, Query } from "@/ui";
import { Meter } from "@/views/parts";

export function Quota() {
  // Asking starts the agent programs, so an edit on disk must not ask again.
  const quotas = api.useQuery("get", "/api/quota", {}, { staleTime: "static", gcTime: 0 });
  const again = (
    <Button small busy={quotas.isFetching} onClick={() => void quotas.refetch()}>
      Ask again
    </Button>
  );
  return (
    <Card title="Quota" actions={again}>
      <Query of={quotas} loading="Asking the agents">
        {(data) => (
          <ul className="stack plain-list">
            {Object.entries(data).map(([agent, { plan, unavailable, windows = [] }]) => (
              <li key={agent}>
                <div className="row">
                  <strong>{agent}</strong> <span className="muted">{plan}</span>
                  <span className="push">{unavailable && <Badge>unavailable</Badge>}</span>
                </div>
                <p className="muted small wrap">
                  <Prose text={unavailable ?? ""} />
                </p>
                {windows.map(({ name, usedPercent, resetsAt }) => {
                  const used = `${formatPercent(usedPercent / 100)} used`;
                  return (
                    <div key={name} className="stack usage-window">
                      <div className="row small">
                        {name}: {used}
                        {resetsAt && <span className="muted push">resets {formatTime(resetsAt)}</span>}
                      </div>
                      <Meter label={`${agent}, ${name}`} share={usedPercent / 100} text={used} />
                    </div>
                  );
                })}
              </li>
            ))}
          </ul>
        )}
      </Query>
    </Card>
  );
}
