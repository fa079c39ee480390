import { useQuery } from "@tanstack/react-query";
import { refresh } from "./cache";
import { api, type Schemas } from "./client";
import { connection, setConnection } from "./connection";

const RECONNECT_MS = 2000;

const LATEST_RUNS = api.queryOptions("get", "/api/runs", { params: { query: { limit: 10 } } });

/** The newest run that is at work, or about to be. */
export function useLiveRun(): Schemas["Run"] | undefined {
  const runs = useQuery(LATEST_RUNS).data?.runs;
  return runs?.find(({ state }) => state === "running");
}

/** Whether a run has no call in flight, because it waits to try one again. */
export function isWaiting({ state, activity }: Schemas["Run"]): boolean {
  return state === "running" && Boolean(activity?.wait) && !activity?.callsInFlight;
}

/** Follows the server's events while the page is in sight: a browser allows six connections for all of its tabs. */
export function followEvents() {
  let source: EventSource | undefined;
  let retry: number | undefined;

  function connect(missedEvents: boolean) {
    source?.close();
    clearTimeout(retry);
    if (document.hidden) return;
    source = new EventSource("/api/events");
    source.addEventListener("open", () => {
      setConnection("open");
      if (missedEvents) refresh();
    });
    source.addEventListener("error", () => {
      // The browser would go on trying after a failure of the network, and gives up when the server refuses.
      const refused = source?.readyState === EventSource.CLOSED;
      if (refused && connection.get().state === "lost") refresh();
      setConnection(refused ? "signedOut" : "lost");
      reconnectSoon();
    });
    source.addEventListener("changed", () => refresh());
    source.addEventListener("runs", () => refresh("/api/runs"));
    source.addEventListener("check", () => refresh("/api/check"));
  }

  function reconnectSoon() {
    source?.close();
    clearTimeout(retry);
    retry = setTimeout(() => connect(true), RECONNECT_MS);
  }

  // Any request that fails counts as a loss, so that it is repeated when the server answers.
  connection.subscribe(() => connection.get().state === "lost" && reconnectSoon());
  document.addEventListener("visibilitychange", () => connect(true));
  connect(false);
}
