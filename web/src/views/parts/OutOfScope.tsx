import { EyeOff } from "lucide-react";
import { api } from "@/api/client";
import { ErrorNotice } from "@/ui";

/** What a figure of coverage leaves out. */
export function OutOfScope({ path }: { path: string }) {
  const query = api.useQuery("get", "/api/out-of-scope", { params: { query: { path } } });
  if (query.error) return <ErrorNotice error={query.error} onRetry={query.refetch} />;
  if (!query.data?.files) return null;
  return (
    <p className="out-of-scope muted small wrap">
      <EyeOff aria-hidden />
      <span>{query.data.sentences.join(" ")} No review covers these files.</span>
    </p>
  );
}
