import { useQuery } from "@tanstack/react-query";
import { createStore } from "@/lib/store";
import { refresh } from "./cache";
import { api, type Schemas } from "./client";

const RECONNECT_MS = 2000;

const lost = createStore(false);
export const useConnectionLost = lost.useValue;

const LATEST_RUNS = api.queryOptions("get", "/api/runs", { params: { query: { limit: 10 } } });

/** The newest run that is at work, or about to be. */
export function useLiveRun(): Schemas["Run"] | undefined {
  const runs = useQuery(LATEST_RUNS).data?.runs;
  return runs?.find(({ state }) => state === "running");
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
      lost.set(false);
      if (missedEvents) refresh();
    });
    source.addEventListener("error", () => {
      source?.close();
      lost.set(true);
      retry = setTimeout(() => connect(true), RECONNECT_MS);
    });
    source.addEventListener("changed", () => refresh());
    source.addEventListener("runs", () => refresh("/api/runs"));
  }

  document.addEventListener("visibilitychange", () => connect(true));
  connect(false);
}
