import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { group as groupBy } from "d3-array";
import { Square, SquareCheck } from "lucide-react";
import { useCallback, useLayoutEffect, useMemo, type KeyboardEvent, type MouseEvent, type RefObject } from "react";
import { formatNumber } from "@/lib/format";
import { Prose, SeverityMark } from "@/ui";
import type { Row } from "./finding";
import { RowBadges } from "./FindingBadges";
import { Place } from "./Place";
import type { Selection } from "./useInbox";

const ROW_REM = 3.25;
const HEADING_REM = 1.875;
const PAGE_ROWS = 10;

interface ListProps {
  ref: RefObject<HTMLDivElement | null>;
  rows: Row[];
  groups: string[];
  /** The groups are files or folders. */
  byPath: boolean;
  index: number;
  selection: Selection;
  onMove: (index: number) => void;
  onRead: (index: number) => void;
  onOpen: () => void;
  onScroll: (pages: number) => void;
  onGroup: (group: Row["group"]) => void;
}

/** Only the rows in sight are rendered. The first of a group carries its heading. */
export function List({
  ref,
  rows,
  groups,
  byPath,
  index,
  selection,
  onMove,
  onRead,
  onOpen,
  onScroll,
  onGroup,
}: ListProps) {
  const rem = useMemo(() => parseFloat(getComputedStyle(document.documentElement).fontSize), []);
  const members = useMemo(() => groupBy(rows, (row) => row.group), [rows]);
  const startsGroup = (at: number) => rows[at]?.group != null && rows[at].group !== rows[at - 1]?.group;
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => ref.current,
    estimateSize: (at) => (ROW_REM + (startsGroup(at) ? HEADING_REM : 0)) * rem,
    // A new function has the sizes estimated again.
    getItemKey: useCallback((at: number) => rows[at]?.key ?? at, [rows]),
    // The current row is always there, to be scrolled to and to be named to a screen reader.
    rangeExtractor: useCallback(
      (range: Parameters<typeof defaultRangeExtractor>[0]) =>
        [...new Set([...defaultRangeExtractor(range), index])].sort((one, other) => one - other),
      [index],
    ),
    overscan: 3,
  });
  const items = virtual.getVirtualItems();
  const isShown = items.length > 0;
  const currentKey = rows[index]?.key;
  useLayoutEffect(() => {
    ref.current?.querySelector("[aria-current]")?.parentElement?.scrollIntoView({ block: "nearest" });
  }, [ref, currentKey, index, isShown]);

  function press(event: KeyboardEvent) {
    const targets: Partial<Record<string, number>> = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      PageDown: index + PAGE_ROWS,
      PageUp: index - PAGE_ROWS,
      Home: 0,
      End: rows.length - 1,
    };
    const target = targets[event.key];
    if (target !== undefined) onMove(target);
    else if (event.key === "Enter" && !event.repeat) onOpen();
    else if (event.key === " ") onScroll(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
  }

  function click(event: MouseEvent) {
    const target = event.target as Element;
    const at = Number(target.closest<HTMLElement>("[data-index]")?.dataset.index);
    const row = rows[at];
    if (!row) return;
    if (target.closest(".findings-group")) onGroup(row.group);
    else if (target.closest(".findings-tick")) selection.toggle([row]);
    else onRead(at);
  }

  return (
    <div
      ref={ref}
      className="findings-rows"
      role="listbox"
      aria-label="Findings"
      aria-multiselectable
      aria-activedescendant={isShown ? `finding-${currentKey}` : undefined}
      aria-busy={!isShown}
      tabIndex={0}
      onKeyDown={press}
      onClick={click}
    >
      <div style={{ height: virtual.getTotalSize() }}>
        {items.map(({ index: at, start, size }) => {
          const row = rows[at]!;
          const isTicked = selection.ticked.has(row.fingerprint);
          const group = row.group == null ? undefined : groups[row.group];
          const inGroup = members.get(row.group) ?? [];
          return (
            <div key={row.key} data-index={at} style={{ top: start, height: size }}>
              {startsGroup(at) && (
                <div className="findings-group row small" title={group} aria-hidden>
                  <Tick on={selection.hasAll(inGroup)} />
                  <strong className={clsx("truncate", { "from-start": byPath })}>
                    <bdi>
                      <Prose text={group ?? ""} />
                    </bdi>
                  </strong>
                  <span className="muted number push">{formatNumber(inGroup.length)}</span>
                </div>
              )}
              <div
                id={`finding-${row.key}`}
                className="findings-row"
                role="option"
                aria-selected={isTicked}
                aria-current={at === index || undefined}
                aria-posinset={at + 1}
                aria-setsize={rows.length}
                data-quiet={!row.counts || row.isPending}
              >
                <Tick on={isTicked} />
                <div className="findings-title truncate">
                  <Prose text={row.title} />
                </div>
                <div className="row small">
                  <SeverityMark severity={row.severity} />
                  <Place finding={row} />
                  <RowBadges row={row} />
                  {group && <span className="visually-hidden">in the group {group}</span>}
                </div>
              </div>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Tick({ on }: { on: boolean }) {
  return (
    <span className="findings-tick" data-on={on}>
      {on ? <SquareCheck aria-hidden /> : <Square aria-hidden />}
    </span>
  );
}
