import { useCallback, useMemo } from "react";
import { navigate, useSearch } from "wouter/use-browser-location";
import type { Kind, Level } from "./words";

type Parameters = Record<string, string | number | null | undefined>;

/** An address with a query. Parameters without a value are left out. */
export function url(path: string, parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value != null && value !== "") query.set(name, String(value));
  }
  return query.size ? `${path}?${query}` : path;
}

export const PROJECT_ID = "project:.";

export function unitId(unit: { level: Level; path: string; symbol?: string | null }): string {
  return `${unit.level}:${unit.path}${unit.symbol ? `#${unit.symbol}` : ""}`;
}

export function codeUrl(place: { unit: string; kind?: Kind; line?: number | null; finding?: string }): string {
  return url("/code", place);
}

export function launcherUrl(
  scope: { path?: string; kind?: Kind; level?: Level | "all"; agent?: string; model?: string } = {},
): string {
  return url("/runs", { new: 1, ...scope });
}

export const runUrl = (id: string) => `/runs/${encodeURIComponent(id)}`;
export const changeUrl = (key: string) => `/changes/${encodeURIComponent(key)}`;

/** The address's query, and a function that changes some of it. `null` removes a parameter. */
export function useUrlQuery() {
  // wouter's main useSearch decodes once more, which breaks a file name with a percent sign.
  const search = useSearch();
  const query = useMemo(() => new URLSearchParams(search), [search]);
  const update = useCallback((changes: Parameters, options?: { replace?: boolean }) => {
    const current = Object.fromEntries(new URLSearchParams(location.search));
    navigate(url(location.pathname, { ...current, ...changes }), options);
  }, []);
  return [query, update] as const;
}
