import { MutationCache, QueryClient, type Query } from "@tanstack/react-query";

/** The server says when something changed, so nothing goes out of date by age and nothing polls. */
export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is on this machine, whether or not the browser is online.
    queries: { staleTime: Infinity, retry: false, networkMode: "always", refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({ onSuccess: () => refresh() }),
});

const overtaken = new WeakSet<object>();

/**
 * Refetches what is shown, and marks the rest as out of date. A request in flight is repeated when it ends: cancelling
 * it would starve a slow request during a busy run, and keeping its answer would miss the change.
 */
export function refresh(pathPrefix = "") {
  const concerned = (query: Query) => !pathPrefix || String(query.queryKey[1]).startsWith(pathPrefix);
  for (const query of queryClient.getQueryCache().findAll({ predicate: concerned, fetchStatus: "fetching" })) {
    overtaken.add(query);
  }
  void queryClient.invalidateQueries({ predicate: concerned }, { cancelRefetch: false });
}

queryClient.getQueryCache().subscribe(({ query }) => {
  if (query.state.fetchStatus !== "idle" || !overtaken.delete(query)) return;
  setTimeout(() => void queryClient.invalidateQueries({ predicate: (other) => other === query }));
});
