import { Link } from "wouter";
import { api, type Schemas } from "@/api/client";
import type { Kind } from "@/lib/words";
import { ErrorNotice, Notice, Prose } from "@/ui";

/** What a sensor could not check must not pass for clean, nor an F that comes from it for a grade of the code. */
export function SensorGaps({ gaps, cap }: { gaps: Schemas["SensorGap"][]; cap?: number }) {
  if (!gaps.length) return null;
  const isCapped = cap !== undefined && gaps.some(({ kind }) => kind === "security");
  return (
    <Notice tone="warning" action={<Link href="/sensors">Sensors</Link>}>
      <ul className="plain-list wrap" aria-label="Not checked">
        {gaps.map(({ kind, sensor, summary, nextStep }) => (
          <li key={`${kind} ${sensor}`}>
            <Prose text={summary} />{" "}
            <span className="muted">
              <Prose text={nextStep} />
            </span>
          </li>
        ))}
      </ul>
      {isCapped && <p>A security grade is capped at {cap} where a sensor could not check.</p>}
    </Notice>
  );
}

export function SensorGapsWithin({ path, kind, cap }: { path: string; kind?: Kind; cap?: number }) {
  const gaps = api.useQuery("get", "/api/sensor-gaps", { params: { query: { path, kind } } });
  if (gaps.error) return <ErrorNotice error={gaps.error} onRetry={gaps.refetch} />;
  return <SensorGaps gaps={gaps.data ?? []} cap={cap} />;
}
