import { api, type Schemas } from "@/api/client";
import { plural } from "@/lib/format";
import { ErrorNotice, StateMark } from "@/ui";
import { useSettled } from "@/views/parts";

/** What an edit would do to the reviews, or why it cannot be saved. */
export function Effect({ edit, action }: { edit: Schemas["GuidelineEdit"]; action: string }) {
  const [body, current] = useSettled(edit);
  const { data, error } = api.useQuery("post", "/api/guidelines/effect", { body }, { gcTime: 0 });
  if (current && error) return <ErrorNotice error={error} />;
  if (!current || !data) return <span className="muted">Counting…</span>;
  if (data.drifting == null) return `${action} is possible. The drift is unknown until every guideline is valid.`;
  if (!data.drifting) return `${action} puts no review into drift.`;
  return (
    <span className="row">
      <StateMark state="policyDrift" compact />
      <span>
        {action} puts <strong>{plural(data.drifting, "fresh review")}</strong> into drift, to be read again in full.
      </span>
    </span>
  );
}
