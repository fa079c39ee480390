import { LoaderCircle, Unplug } from "lucide-react";
import { Link } from "wouter";
import { useConnectionState } from "@/api/connection";
import { useLiveRun } from "@/api/events";
import { formatNumber } from "@/lib/format";
import { runUrl } from "@/lib/urls";

export function RunSign() {
  const run = useLiveRun();
  const state = useConnectionState();
  if (!run || state !== "open") return null;
  const { reviewed = 0, failed = 0, running = 0, notStarted = 0 } = run.counts ?? {};
  const done = reviewed + failed;
  return (
    <Link href={runUrl(run.runId)} className="shell-run number">
      <LoaderCircle className="spin" aria-hidden />
      Reviewing {formatNumber(done)} of {formatNumber(done + running + notStarted)}
    </Link>
  );
}

export function ConnectionSign() {
  const state = useConnectionState();
  if (state === "open") return null;
  return (
    <div className="shell-lost" role="alert">
      <Unplug aria-hidden />
      {state === "lost" ? (
        <p>
          <strong>No connection to the server.</strong> What you see may be out of date. Check that{" "}
          <code>quality serve</code> is still running.
        </p>
      ) : (
        <p>
          <strong>The server answers, but this browser is signed out.</strong> Each start has a new token. Open the
          address that <code>quality serve</code> printed, and this page goes on where it is.
        </p>
      )}
    </div>
  );
}
