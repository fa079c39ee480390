import { group } from "d3-array";
import { Ban, Check, CircleAlert, Clock, Gauge, LoaderCircle, Pause, Unplug } from "lucide-react";
import type { Schemas } from "@/api/client";
import { isWaiting } from "@/api/events";
import { capitalize, formatNumber } from "@/lib/format";
import { Badge } from "@/ui";
import "./runs.css";

export type Run = Schemas["Run"];

export const isLive = (run: Run) => run.state === "running";
export const canResume = (run: Run) => ["paused", "capped", "interrupted", "failed"].includes(run.state);
export const undone = ({ counts }: Run) => (counts?.notStarted ?? 0) + (counts?.failed ?? 0);

export const levelOf = ({ scope }: Run) => (scope.levels.length > 1 ? "all" : (scope.levels[0] ?? "file"));
export const scopeOf = ({ scope }: Run) =>
  (scope.paths.filter((path) => path !== ".").join(", ") || "whole repository") +
  (scope.since ? `, changed since ${scope.since}` : "");
export const titleOf = (run: Run) =>
  `${capitalize(run.kind)} review, ${levelOf(run) === "all" ? "all levels" : `${levelOf(run)} level`}`;

/** Every way to stop short has a warning's or an error's look. */
const STATES = {
  running: { icon: LoaderCircle, tone: "accent" },
  waiting: { icon: Clock, tone: "warning" },
  done: { icon: Check, tone: "neutral" },
  paused: { icon: Pause, tone: "warning" },
  capped: { icon: Gauge, tone: "warning" },
  cancelled: { icon: Ban, tone: "warning" },
  interrupted: { icon: Unplug, tone: "danger" },
  failed: { icon: CircleAlert, tone: "danger" },
} as const;

export function RunState({ run, pausing }: { run: Run; pausing?: boolean }) {
  const state = isWaiting(run) ? "waiting" : run.state;
  const { icon: Icon, tone } = STATES[state];
  return (
    <Badge tone={tone}>
      <Icon className={state === "running" ? "spin" : undefined} aria-hidden />
      {pausing ? "pausing" : state}
    </Badge>
  );
}

const PARTS = [
  ["reviewed", "reviewed"],
  ["skippedFresh", "already fresh"],
  ["running", "running"],
  ["failed", "failed"],
  ["notStarted", "not started"],
  ["unsupported", "unsupported"],
] as const;

/** The words say all that the bar shows. */
export function Progress({ run, bar = true }: { run: Run; bar?: boolean }) {
  const { counts = {} } = run;
  const parts = PARTS.filter(([part]) => counts[part]).map(
    ([part, word]) => [part, part === "running" && isWaiting(run) ? "waiting" : word] as const,
  );
  return (
    <div className="stack runs-units">
      <span className="number">
        {parts.map(([part, word]) => `${formatNumber(counts[part])} ${word}`).join(", ") || "no units in scope"}
      </span>
      {bar && (
        <div className="runs-progress" aria-hidden>
          {parts.map(([part, word]) => (
            <span key={part} data-part={part} title={word} style={{ flexGrow: counts[part] }} />
          ))}
        </div>
      )}
    </div>
  );
}

export const routeName = ({ model, thinking }: Run["routes"][number]) =>
  thinking ? `${model}, thinking ${thinking}` : model;

/** One line for each model and thinking level, however many reasons led to it. */
export function Routes({ routes }: { routes: Run["routes"] }) {
  const groups = group(routes, routeName);
  return [...groups].map(([name, same]) => (
    <div key={name}>
      {name}
      {groups.size > 1 && ` (${[...new Set(same.flatMap((route) => route.levels))].join(", ")})`}
      {[...new Set(same.map((route) => route.reason))].map((reason) => (
        <div key={reason} className="muted small">
          {reason}
        </div>
      ))}
    </div>
  ));
}
