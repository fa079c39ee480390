import { Link } from "wouter";
import { api } from "@/api/client";
import { ErrorNotice, Notice } from "@/ui";

/** An F that comes from a missing tool must not pass for a grade of the code. */
export function UnavailableSensors({ cap }: { cap: number }) {
  const sensors = api.useQuery("get", "/api/sensors");
  const absent = sensors.data?.filter(
    ({ kinds, applies, enabled, available }) => kinds.includes("security") && applies && enabled && !available,
  );
  if (!absent?.length) return <ErrorNotice error={sensors.error} onRetry={sensors.refetch} />;
  return (
    <Notice tone="warning">
      A security grade is capped at {cap} where a sensor could not check. Unavailable here:{" "}
      {absent.map(({ id }) => id).join(", ")}. <Link href="/sensors">See why</Link>
    </Notice>
  );
}
