import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect } from "react";
import { formatNumber } from "@/lib/format";
import { IconButton } from "./Button";

export const PAGE = 100;

/** The page that an address names, counted from 0. */
export const pageIn = (query: URLSearchParams) => Math.max(0, Math.trunc(Number(query.get("page"))) - 1 || 0);

export function Pager({ page, total, onPage }: { page: number; total: number; onPage: (page: number) => void }) {
  const last = Math.max(0, Math.ceil(total / PAGE) - 1);
  useEffect(() => {
    if (page > last) onPage(last);
  });
  if (!last) return null;
  return (
    <nav className="row" aria-label="Pages">
      <span className="muted number">
        {formatNumber(page * PAGE + 1)}–{formatNumber(Math.min(total, (page + 1) * PAGE))} of {formatNumber(total)}
      </span>
      <IconButton icon={ChevronLeft} label="Previous page" disabled={!page} onClick={() => onPage(page - 1)} />
      <IconButton icon={ChevronRight} label="Next page" disabled={page >= last} onClick={() => onPage(page + 1)} />
    </nav>
  );
}
