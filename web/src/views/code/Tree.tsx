import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useRef, useState, type KeyboardEvent, type MouseEvent } from "react";
import { refresh } from "@/api/cache";
import type { Schemas } from "@/api/client";
import { PROJECT_ID } from "@/lib/urls";
import { ErrorNotice, Loading } from "@/ui";
import { TreeRow } from "./TreeRow";
import { isBranch } from "./unit";
import { useChildrenAhead, usePointerAhead } from "./useFetchAhead";
import { pageKey, useRows, type Opened, type Place, type Row } from "./useRows";

const TOP: Place = { parent: "", index: 0 };
const ROW_REMS = 1.625;

interface TreeProps {
  selected: string;
  trail: Schemas["Step"][] | undefined;
  onSelect: (id: string) => void;
}

export function Tree({ selected, trail, onSelect }: TreeProps) {
  const [opened, setOpened] = useState<Opened>(new Map([[PROJECT_ID, TOP]]));
  const [cursor, setCursor] = useState(TOP);
  const [inSight, setInSight] = useState<string[]>([]);
  const { rows, error } = useRows(opened, [pageKey(TOP), pageKey(cursor), ...inSight]);
  const at = rows.findIndex((row) => row.index === cursor.index && row.parent === cursor.parent);

  const scroller = useRef<HTMLDivElement>(null);
  const [height] = useState(() =>
    Math.round(ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize)),
  );
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 4,
    // The active descendant has to exist, wherever the list is scrolled to.
    rangeExtractor: useCallback<typeof defaultRangeExtractor>(
      (range) => [...new Set([...defaultRangeExtractor(range), Math.max(0, at)])].sort((a, b) => a - b),
      [at],
    ),
  });
  const items = list.getVirtualItems();

  const drawn = items.flatMap(({ index }) => rows[index] ?? []);
  useChildrenAhead(drawn.flatMap(({ node }) => (node?.expandable && !opened.has(node.id) ? node : [])));
  const pointAt = usePointerAhead();

  const seen = [...new Set(drawn.map(pageKey))];
  const unseen = seen.some((key) => parseInt(key) > 0 && !inSight.includes(key));
  if (unseen) setInSight(seen);

  // A unit that a link leads to is revealed when its trail arrives. One that was chosen here is in sight already, and
  // the cursor may have moved on by then, so the tree stays as it is.
  const [revealed, setRevealed] = useState<string>();
  const [chosenHere, setChosenHere] = useState<string>();
  if (selected !== revealed) {
    if (selected === chosenHere) {
      markRevealed();
    } else if (trail) {
      reveal(trail);
      markRevealed();
    }
  }

  function markRevealed() {
    setRevealed(selected);
    setChosenHere(undefined);
  }

  /** Opens the branches along a trail, and puts the cursor at its end. */
  function reveal(steps: Schemas["Step"][]) {
    const places = steps.map(({ id, index }, depth) => [id, { parent: steps[depth - 1]?.id ?? "", index }] as const);
    const opensItself = /^(module|namespace):/.test(selected) && rows[at]?.node?.id !== selected;
    setOpened(new Map([...opened, ...(opensItself ? places : places.slice(0, -1))]));
    setCursor(places.at(-1)?.[1] ?? TOP);
  }

  // The first module, and a branch that is its parent's only child, open with their parent, once.
  const [offered, setOffered] = useState<ReadonlySet<string>>(new Set([PROJECT_ID]));
  const only = rows.find(
    ({ siblings, depth, index, node }) =>
      (siblings === 1 || (depth === 1 && !index)) && node && isBranch(node) && !offered.has(node.id),
  );
  if (only?.node) {
    const { id } = only.node;
    setOffered(new Set(offered).add(id));
    setOpened((before) => new Map(before).set(id, only));
  }

  const scrolledTo = useRef<Place>(undefined);
  useEffect(() => {
    if (at < 0 || scrolledTo.current === cursor) return;
    scrolledTo.current = cursor;
    list.scrollToIndex(at);
  }, [at, cursor, list]);

  function setOpen(row: Row, open: boolean) {
    if (!row.node?.expandable) return;
    const next = new Map(opened);
    if (open) next.set(row.node.id, row);
    else next.delete(row.node.id);
    // Parents come before their children, so one pass closes all below.
    for (const [id, { parent }] of next) if (parent && !next.has(parent)) next.delete(id);
    setOpened(next);
  }

  function choose(row: Row) {
    if (!row.node) return;
    if (isBranch(row.node)) setOpen(row, row.node.id !== selected || !opened.has(selected));
    setChosenHere(row.node.id);
    onSelect(row.node.id);
  }

  function press(event: KeyboardEvent) {
    const row = rows[Math.max(0, at)];
    if (!row || event.altKey || event.metaKey) return;
    const open = opened.has(row.node?.id ?? "");
    const screen = Math.floor(event.currentTarget.clientHeight / height) - 1;
    const move = (to: number) => setCursor(rows[Math.max(0, Math.min(rows.length - 1, to))] ?? TOP);
    const toFirstChild = () => {
      if (rows[at + 1]?.parent === row.node?.id) move(at + 1);
    };
    const toParent = () => move(rows.findIndex(({ node }) => node?.id === row.parent));
    const action = {
      ArrowDown: () => move(at + 1),
      ArrowUp: () => move(at - 1),
      PageDown: () => move(at + screen),
      PageUp: () => move(at - screen),
      Home: () => move(0),
      End: () => move(rows.length),
      ArrowRight: () => (open ? toFirstChild() : setOpen(row, true)),
      ArrowLeft: () => (open ? setOpen(row, false) : toParent()),
      Enter: () => choose(row),
      " ": () => choose(row),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  const rowOf = (element: Element) => rows[Number(element.closest<HTMLElement>("[data-row]")?.dataset.row)];

  function hover({ target }: MouseEvent) {
    const element = target as Element;
    const node = rowOf(element)?.node;
    pointAt(node, Boolean(node?.expandable && (isBranch(node) || element.closest(".code-twisty"))));
  }

  function click({ target }: MouseEvent) {
    const element = target as Element;
    const row = rowOf(element);
    if (!row?.node) return;
    setCursor(row);
    if (row.node.expandable && element.closest(".code-twisty")) setOpen(row, !opened.has(row.node.id));
    else choose(row);
  }

  return (
    <>
      <ErrorNotice error={error} onRetry={() => refresh("/api/tree")} />
      {!rows.length && !error && <Loading label="Scanning the repository" />}
      <div
        ref={scroller}
        className="code-tree"
        hidden={!rows.length}
        role="tree"
        aria-label="Units"
        aria-activedescendant={at < 0 ? undefined : `code-row-${at}`}
        tabIndex={0}
        onKeyDown={press}
        onClick={click}
        onPointerOver={hover}
      >
        <div style={{ height: list.getTotalSize() }}>
          {items.map(({ index }) => {
            const row = rows[index];
            const id = row?.node?.id;
            return (
              row && (
                <TreeRow
                  key={`${row.index} ${row.parent}`}
                  row={row}
                  position={index}
                  height={height}
                  open={opened.has(id ?? "")}
                  selected={id === selected}
                  active={index === at}
                />
              )
            );
          })}
        </div>
      </div>
    </>
  );
}
