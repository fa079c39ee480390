import { useEffect, useRef } from "react";
import { queryClient } from "@/api/cache";
import { sourceQuery } from "./Source";
import type { Node } from "./unit";
import { childrenQuery } from "./useRows";

const RESTING_MS = 50;
const SLOW_MS = 50;
const LARGE_CHARACTERS = 30_000;

const fetchChildren = (id: string) => queryClient.prefetchQuery(childrenQuery(id, 0));

/**
 * Once the tree is at rest, fetches the first children of the folded nodes in sight, one node at a time. A click must
 * not wait behind a guess, so it leaves out large files, which take long to parse, and stops at a slow answer.
 */
export function useChildrenAhead(nodes: Node[]) {
  const wanted = JSON.stringify(nodes.filter((node) => (node.characters ?? 0) < LARGE_CHARACTERS).map(({ id }) => id));
  useEffect(() => {
    let stopped = false;
    async function fetchAll() {
      for (const id of JSON.parse(wanted) as string[]) {
        const start = performance.now();
        await fetchChildren(id);
        if (stopped || performance.now() - start > SLOW_MS) return;
      }
    }
    const timer = setTimeout(() => void fetchAll(), RESTING_MS);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [wanted]);
}

/** Gives the function to call when the pointer moves onto a node. If it rests, what a click would show is fetched. */
export function usePointerAhead() {
  const resting = useRef<number>(undefined);
  return (node: Node | undefined, unfolds: boolean) => {
    clearTimeout(resting.current);
    if (!node) return;
    resting.current = setTimeout(
      () => void (unfolds ? fetchChildren(node.id) : queryClient.prefetchQuery(sourceQuery(node.path))),
      RESTING_MS,
    );
  };
}
