import clsx from "clsx";
import { formatNumber, plural } from "@/lib/format";
import { bandOf, type State } from "@/lib/words";

interface GradeProps {
  score: number | null | undefined;
  /** A grade that no longer holds loses its colour. */
  state?: State;
  size?: "compact" | "large";
}

export function Grade({ score, state = "fresh", size }: GradeProps) {
  if (score == null) {
    return (
      <span className={clsx("grade absent", size)} role="img" aria-label="No grade" title="No grade">
        –
      </span>
    );
  }
  const shown = Math.round(score);
  const band = bandOf(shown);
  const outdated = state !== "fresh";
  const label = `${outdated ? "Earlier grade" : "Grade"} ${band}, ${shown} of 100`;
  return (
    <span className={clsx("grade", size, { outdated })} data-band={band} role="img" aria-label={label} title={label}>
      <b>{band}</b>
      {size !== "compact" && <> {shown}</>}
    </span>
  );
}

interface MeanProps {
  score: number | null | undefined;
  fresh: number;
  total: number;
  noun?: string;
  size?: "large";
}

/** The only way to show a mean: named as one, with its coverage. */
export function Mean({ score, fresh, total, noun = "file", size }: MeanProps) {
  return (
    <span className="row">
      <Grade score={score} size={size} />
      <span className="muted">{describeMean(fresh, total, noun)}</span>
    </span>
  );
}

export function describeMean(fresh: number, total: number, noun = "file"): string {
  return `${fresh ? `mean of ${plural(fresh, `fresh ${noun}`)}` : `no fresh ${noun}`} out of ${formatNumber(total)}`;
}
