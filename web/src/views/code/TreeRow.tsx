import { memo } from "react";
import { capitalize } from "@/lib/format";
import { Grade, STATE_WORDS, StateMark } from "@/ui";
import { LEVEL_ICONS, type Node } from "./unit";
import type { Row } from "./useRows";

interface TreeRowProps {
  row: Row;
  position: number;
  height: number;
  open: boolean;
  selected: boolean;
  active: boolean;
}

export function TreeRow({ row: { node, depth, index, siblings }, position, height, ...is }: TreeRowProps) {
  return (
    <div
      id={`code-row-${position}`}
      className="code-row"
      role="treeitem"
      aria-level={depth + 1}
      aria-posinset={index + 1}
      aria-setsize={siblings}
      aria-expanded={node?.expandable ? is.open : undefined}
      aria-selected={is.selected}
      data-row={position}
      data-active={is.active}
      style={{ top: position * height, height, paddingLeft: `${Math.min(depth, 10) * 0.625}rem` }}
    >
      {node ? <Content node={node} /> : <span className="muted code-waiting">Loading…</span>}
    </div>
  );
}

const Content = memo(function Content({ node }: { node: Node }) {
  const Icon = LEVEL_ICONS[node.level];
  return (
    <>
      <span className="code-twisty" />
      <Icon aria-hidden className="muted" />
      <span className="truncate" title={`${node.symbol ?? node.path} (${node.level})`}>
        {node.name}
      </span>
      <OwnGrades node={node} />
    </>
  );
});

/** For a screen reader, which would otherwise get letters and marks with no kind. */
function describe({ level, statuses }: Node): string {
  const own = Object.values(statuses).map(({ kind, band, score, state }) =>
    [kind, band, score, STATE_WORDS[state].label].filter((word) => word != null).join(" "),
  );
  return [level, ...own].join(", ");
}

/**
 * The node's own reviews, never a child's. A folder that is no unit has none. Fresh and missing fill most cells,
 * and CSS draws them: as SVG they were most of what it cost to unfold a node.
 */
export function OwnGrades({ node }: { node: Node }) {
  return (
    <span className="code-grades" role="img" aria-label={describe(node)}>
      {Object.values(node.statuses).map(({ kind, score, state }) => (
        <span key={kind} data-state={state} title={`${capitalize(kind)}: ${STATE_WORDS[state].label}`}>
          {score != null && <Grade score={score} state={state} size="compact" />}
          {state !== "fresh" && state !== "missing" && <StateMark state={state} compact />}
        </span>
      ))}
    </span>
  );
}
