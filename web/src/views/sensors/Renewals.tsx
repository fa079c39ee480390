import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { launcherUrl } from "@/lib/urls";
import { ErrorNotice, LinkButton, Notice } from "@/ui";

/** A review keeps what its sensors said at the time, until a run asks them again. */
export function Renewals({ sensors }: { sensors: Schemas["SensorState"][] }) {
  const gaps = api.useQuery("get", "/api/sensor-gaps", { params: { query: { path: "." } } });
  if (gaps.error) return <ErrorNotice error={gaps.error} onRetry={gaps.refetch} />;
  const renewable = gaps.data?.filter((gap) => sensors.some(({ id, available }) => id === gap.sensor && available));
  return renewable?.map(({ kind, sensor, files, aggregates }) => {
    const action = (
      <LinkButton small href={launcherUrl({ kind, level: files ? "file" : "all" })}>
        Update {kind} reviews
      </LinkButton>
    );
    const reviews = files ? `the ${kind} reviews of ${plural(files, "file")}` : plural(aggregates, `${kind} review`);
    return (
      <Notice key={`${kind} ${sensor}`} action={action}>
        <strong>{sensor} is available</strong>, but its check is missing from {reviews}
        {kind === "security" && ", which caps the grade"}. A scan from this page changes no review: that takes a run.
      </Notice>
    );
  });
}
