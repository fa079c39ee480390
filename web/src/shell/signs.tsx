import { Clock, LoaderCircle, Unplug } from "lucide-react";
import { Link } from "wouter";
import { useConnectionState } from "@/api/connection";
import { isWaiting, useLiveRun } from "@/api/events";
import { formatNumber } from "@/lib/format";
import { runUrl } from "@/lib/urls";

export function RunSign() {
  const run = useLiveRun();
  const state = useConnectionState();
  if (!run || state !== "open") return null;
  const { reviewed = 0, failed = 0, running = 0, notStarted = 0 } = run.counts ?? {};
  const waits = isWaiting(run);
  const done = reviewed + failed;
  return (
    <Link href={runUrl(run.runId)} className="shell-run number">
      {waits ? <Clock aria-hidden /> : <LoaderCircle className="spin" aria-hidden />}
      {waits ? "Waiting at" : "Reviewing"} {formatNumber(done)} of {formatNumber(done + running + notStarted)}
    </Link>
  );
}

export function ConnectionSign() {
  const state = useConnectionState();
  const run = useLiveRun();
  if (state === "open") return null;
  const spending = run && (
    <>
      {" "}
      <strong>The run goes on without the server, and spends.</strong> <code>quality runs pause</code> or{" "}
      <code>quality runs cancel</code> stops it.
    </>
  );
  return (
    <div className="shell-lost" role="alert">
      <Unplug aria-hidden />
      {state === "lost" ? (
        <p>
          <strong>No connection to the server.</strong> What you see may be out of date. Check that{" "}
          <code>quality serve</code> is still running.{spending}
        </p>
      ) : (
        <p>
          <strong>The server answers, but this browser is signed out.</strong> Each start has a new token. Open the
          address that <code>quality serve</code> printed, and this page goes on where it is.{spending}
        </p>
      )}
    </div>
  );
}
