import { useRef } from "react";
import { ApiError } from "@/api/errors";
import { useUrlQuery } from "@/lib/urls";
import { Page, Query } from "@/ui";
import { SensorGaps, SeverityCounts } from "@/views/parts";
import { Basis } from "./Basis";
import { filterIn, Filters } from "./Filters";
import { Inbox } from "./Inbox";
import { useListing } from "./useInbox";
import "./findings.css";

export default function FindingsView() {
  const [query, update] = useUrlQuery();
  const filter = filterIn(query);
  const { data, error: failure, refetch } = useListing(filter);
  // The shell tells of a lost connection. The inbox stays, with a reason that is being typed.
  const isOffline = failure instanceof ApiError && ["server-unreachable", "unauthorized"].includes(failure.code);
  const error = data && isOffline ? null : failure;
  const list = useRef<HTMLDivElement>(null);
  const change = (name: string, to: string) => update({ [name]: to }, { replace: true });
  return (
    <Page
      title="Findings"
      fill
      className={query.has("open") ? "findings findings-reading" : "findings"}
      note={data && !error && <SeverityCounts counts={data.severities} />}
    >
      <Filters filter={filter} onChange={change} onLeave={() => list.current?.focus()} />
      <Query of={{ data, error, refetch }} loading="Reading the reviews">
        {(listing) => (
          <>
            <Inbox listing={listing} filter={filter} onChange={change} listRef={list} />
            <div className="findings-foot stack small">
              <SensorGaps gaps={listing.sensorGaps} />
              <Basis coverage={listing.coverage} />
            </div>
          </>
        )}
      </Query>
    </Page>
  );
}
