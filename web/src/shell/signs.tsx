import { LoaderCircle, Unplug } from "lucide-react";
import { Link } from "wouter";
import { useLive } from "@/api/events";
import { runUrl } from "@/lib/urls";

export function RunSign() {
  const { runs, lost } = useLive();
  const run = runs.find(({ state }) => state === "running") ?? runs.find(({ state }) => state === "queued");
  return (
    <div role="status">
      {run && !lost && (
        <Link href={runUrl(run.runId)} className="shell-run">
          <LoaderCircle className="spin" aria-hidden />
          {run.state === "running" ? "Reviewing" : "Queued"}
        </Link>
      )}
    </div>
  );
}

export function ConnectionSign() {
  if (!useLive().lost) return null;
  return (
    <div className="shell-lost" role="alert">
      <Unplug aria-hidden />
      <p>
        <strong>No connection to the server.</strong> What you see may be out of date. If this lasts, open the address
        that <code>quality serve</code> printed.
      </p>
    </div>
  );
}
