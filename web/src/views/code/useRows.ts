import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, type Schemas } from "@/api/client";
import { PAGE } from "@/ui";
import type { Node } from "./unit";

/** A place in the tree. The project's parent is "". */
export interface Place {
  parent: string;
  index: number;
}

/** Its node is absent until its page has arrived. */
export interface Row extends Place {
  depth: number;
  siblings: number;
  node?: Node;
}

export type Opened = ReadonlyMap<string, Place>;

export const pageKey = ({ parent, index }: Place) => `${Math.floor(index / PAGE)} ${parent}`;

export function childrenQuery(parent: string, page: number) {
  const query = { parent: parent || undefined, offset: page * PAGE, limit: PAGE };
  return api.queryOptions("get", "/api/tree", { params: { query } });
}

function combine(results: UseQueryResult<Schemas["NodePage"], unknown>[]) {
  return {
    pages: results.map((result) => (result.error ? undefined : result.data)),
    errors: results.map((result) => result.error),
  };
}

/** The open part of the tree as a flat list. Only the pages in sight, and those that give it its shape, are held. */
export function useRows(opened: Opened, inSight: string[]) {
  const shape = [...opened].flatMap(([id, place]) => [pageKey(place), pageKey({ parent: id, index: 0 })]);
  const wanted = JSON.stringify([...new Set([...shape, ...inSight])]);
  const keys = useMemo(() => JSON.parse(wanted) as string[], [wanted]);
  const queries = useMemo(
    () => keys.map((key) => childrenQuery(key.slice(key.indexOf(" ") + 1), parseInt(key))),
    [keys],
  );
  const { pages, errors } = useQueries({ queries, combine });

  return useMemo(() => {
    const at = new Map(keys.map((key, index) => [key, index]));
    const rows: Row[] = [];
    let error: unknown;

    // A folder that was deleted fails too, but is no longer reached from its parent.
    function pageAt(place: Place) {
      const index = at.get(pageKey(place)) ?? -1;
      error ??= errors[index];
      return pages[index];
    }

    function add(parent: string, depth: number) {
      const siblings = pageAt({ parent, index: 0 })?.total ?? 0;
      for (let start = 0; start < siblings; start += PAGE) {
        const nodes = pageAt({ parent, index: start })?.nodes;
        for (let index = start; index < Math.min(siblings, start + PAGE); index++) {
          const node = nodes?.[index - start];
          rows.push({ parent, index, depth, siblings, node });
          if (node && opened.has(node.id)) add(node.id, depth + 1);
        }
      }
    }

    add("", 0);
    return { rows, error };
  }, [keys, pages, errors, opened]);
}
