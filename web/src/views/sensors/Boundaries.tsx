import { DoorOpen } from "lucide-react";
import { api } from "@/api/client";
import { useUrlQuery } from "@/lib/urls";
import { oneOf } from "@/lib/words";
import { Card, EmptyState, ErrorNotice, Query, Segmented } from "@/ui";
import { BOUNDARY_COLUMNS, ListCard } from "@/views/parts";
import { MISSED } from "./SensorReport";

const FILTERS = ["all", "anonymous", "unknown", "required"] as const;

export function Boundaries() {
  const [query, update] = useUrlQuery();
  const filter = oneOf(FILTERS, query.get("authentication")) ?? "all";
  const notCovered = api.useQuery("get", "/api/boundaries/not-covered");
  return (
    <Query of={api.useQuery("get", "/api/boundaries")} loading="Reading the source">
      {(all) => {
        const matching = (wanted: string) =>
          all.filter(({ authentication = "unknown" }) => wanted === "all" || authentication === wanted);
        const rows = matching(filter);
        return (
          <div className="stack">
            <div className="row wrapping">
              <span aria-hidden>Authentication</span>
              <Segmented
                label="Authentication"
                options={FILTERS}
                value={filter}
                onChange={(authentication) => update({ authentication })}
                render={(option) => `${option} (${matching(option).length})`}
              />
              <span className="muted push">
                Read from the source, for known frameworks only: the list may be incomplete.
              </span>
            </div>
            <ListCard title="Entry points" columns={BOUNDARY_COLUMNS} rows={rows} />
            {!rows.length && (
              <Card>
                <EmptyState icon={DoorOpen} title={all.length ? "None matches" : "No entry point was recognised"}>
                  Entry points are HTTP routes, websockets, queue consumers, schedules and commands.
                </EmptyState>
              </Card>
            )}
            <ErrorNotice error={notCovered.error} onRetry={notCovered.refetch} />
            <ListCard
              title="Not checked, or only in part"
              columns={MISSED}
              rows={Object.entries(notCovered.data ?? {})}
            />
          </div>
        );
      }}
    </Query>
  );
}
