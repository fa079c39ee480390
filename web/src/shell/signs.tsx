import { LoaderCircle, Unplug } from "lucide-react";
import { Link } from "wouter";
import { useConnectionLost, useLiveRun } from "@/api/events";
import { formatNumber } from "@/lib/format";
import { runUrl } from "@/lib/urls";

export function RunSign() {
  const run = useLiveRun();
  const lost = useConnectionLost();
  if (!run || lost) return null;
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
  if (!useConnectionLost()) return null;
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
