import { useSyncExternalStore } from "react";
import { refresh } from "./cache";

const RECONNECT_MS = 2000;

export interface LiveRun {
  runId: string;
  state: string;
  counts: Record<string, number>;
}

interface Live {
  lost: boolean;
  /** The latest runs, newest first. */
  runs: LiveRun[];
}

let live: Live = { lost: false, runs: [] };
const listeners = new Set<() => void>();

function update(change: Partial<Live>) {
  live = { ...live, ...change };
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useLive(): Live {
  return useSyncExternalStore(subscribe, () => live);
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
      update({ lost: false });
      if (missedEvents) refresh();
    });
    source.addEventListener("error", () => {
      source?.close();
      update({ lost: true });
      retry = setTimeout(() => connect(true), RECONNECT_MS);
    });
    source.addEventListener("changed", () => refresh());
    source.addEventListener("runs", (event: MessageEvent<string>) => {
      update({ runs: JSON.parse(event.data) as LiveRun[] });
      refresh("/api/runs");
    });
  }

  document.addEventListener("visibilitychange", () => connect(true));
  connect(false);
}
