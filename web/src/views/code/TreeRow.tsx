import { ChevronRight } from "lucide-react";
import { memo } from "react";
import { KINDS } from "@/lib/words";
import { Grade, StateMark } from "@/ui";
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
      <span className="code-twisty">{node.expandable && <ChevronRight aria-hidden />}</span>
      <Icon aria-hidden className="muted" />
      <span className="truncate" title={`${node.symbol ?? node.path} (${node.level})`}>
        {node.name}
      </span>
      <OwnGrades node={node} />
    </>
  );
});

/** The node's own statements, never a child's. A folder that is no unit has none. */
export function OwnGrades({ node }: { node: Node }) {
  return (
    <span className="code-grades">
      {KINDS.map((kind) => {
        const status = node.statuses[kind];
        return (
          status && (
            <span key={kind}>
              <span className="visually-hidden">{kind}</span>
              {status.score != null && <Grade score={status.score} state={status.state} size="compact" />}
              <StateMark state={status.state} compact />
            </span>
          )
        );
      })}
    </span>
  );
}
