import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { client, type Schemas } from "@/api/client";
import { createTabStore } from "@/lib/store";
import { queue, saved } from "./decisions";
import type { Filter } from "./Filters";
import type { Position, Row } from "./finding";

export type Listing = Schemas["Inbox"] & { filter: string; askedAt: number };

export function useListing(filter: Filter) {
  const query = { ...filter, only: filter.only || undefined };
  return useQuery({
    queryKey: ["get", "/api/findings/inbox", query],
    async queryFn({ signal }): Promise<Listing> {
      const askedAt = performance.now();
      const { data } = await client.GET("/api/findings/inbox", { params: { query }, signal });
      return { ...data!, filter: JSON.stringify(query), askedAt };
    },
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 30_000,
  });
}

/** The decisions that the listing does not show yet, by fingerprint, and whether an undo is among them. */
function useUnlisted(askedAt: number) {
  const { waiting } = queue.useValue();
  const sent = saved.useValue();
  return useMemo(() => {
    const steps = [...sent.filter(({ time }) => time > askedAt).map(({ step }) => step), ...waiting];
    const undone = new Set(steps.filter(({ request }) => !request).map(({ id }) => id));
    const requests = new Map<string, Schemas["TriageRequest"]>();
    for (const { id, request } of steps) {
      if (request && !undone.has(id)) request.fingerprints.forEach((one) => requests.set(one, request));
    }
    return { requests, isUndoing: undone.size > 0 };
  }, [askedAt, sent, waiting]);
}

function withDecision(row: Row, request: Schemas["TriageRequest"] | undefined): Row {
  if (!request) return row;
  const { state, until } = request;
  const labels = (row.labels ?? []).filter((name) => name !== row.state);
  return { ...row, state, until, labels: [...labels, state], isPending: true };
}

const place = createTabStore<{ filter: string; position: Position | null }>("inbox", { filter: "", position: null });

/**
 * The rows, and the one that is being read. If that leaves the list, the row that took its place is next, unless it is
 * `held` for a form or an undo is bringing it back. Another filter starts at the top.
 */
export function useRows(listing: Listing, held: boolean) {
  const { requests, isUndoing } = useUnlisted(listing.askedAt);
  const stored = place.useValue();
  const position = stored.filter === listing.filter ? stored.position : null;

  const listed = useMemo(
    () => listing.rows.map((row) => withDecision(row, requests.get(row.fingerprint))),
    [listing, requests],
  );
  const found = listed.findIndex(({ key }) => key === position?.row.key);
  const returning = found < 0 && (held || isUndoing) ? position : null;
  const rows = useMemo(() => (returning ? withRow(listed, returning) : listed), [listed, returning]);
  const index = found >= 0 ? found : Math.min(position?.index ?? 0, rows.length - 1);
  const current = rows[index];

  const moveTo = (to: Position) => place.set({ filter: listing.filter, position: to });
  useEffect(() => {
    if (current && (current.key !== position?.row.key || index !== position.index)) moveTo({ row: current, index });
  });
  return { rows, index, current, moveTo };
}

/** The row joins the group of a neighbour, since its own may have gone with it. */
function withRow(rows: Row[], { row, index }: Position): Row[] {
  return rows.toSpliced(index, 0, { ...row, group: (rows[index] ?? rows.at(-1))?.group });
}

const selection = createTabStore("selection", { fingerprints: [] as string[] });

/** Only what the list has is `chosen`, so nothing is acted on that a filter hides. */
export function useSelection(rows: Row[]) {
  const { fingerprints } = selection.useValue();
  const ticked = useMemo(() => new Set(fingerprints), [fingerprints]);
  const chosen = useMemo(
    () => [...new Set(rows.map(({ fingerprint }) => fingerprint).filter((one) => ticked.has(one)))],
    [rows, ticked],
  );
  const hasAll = (some: Row[]) => some.length > 0 && some.every(({ fingerprint }) => ticked.has(fingerprint));

  function toggle(some: Row[]) {
    const next = new Set(ticked);
    const remove = hasAll(some);
    for (const { fingerprint } of some) {
      if (remove) next.delete(fingerprint);
      else next.add(fingerprint);
    }
    selection.set({ fingerprints: [...next] });
  }

  return { ticked, chosen, hasAll, toggle, clear: () => selection.set({ fingerprints: [] }) };
}

export type Selection = ReturnType<typeof useSelection>;
