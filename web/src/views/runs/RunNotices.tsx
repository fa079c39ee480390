import { useEffect, useState } from "react";
import type { Schemas } from "@/api/client";
import { useConnectionState } from "@/api/connection";
import { capitalize, formatClock, formatDuration, plural } from "@/lib/format";
import { Notice, Prose } from "@/ui";
import { canResume, undone } from "./progress";

type View = Schemas["RunView"];

/** Calls that have taken longer than this are worth a word. */
const SLOW_SECONDS = 60;

const WAIT_CAUSES = {
  rateLimit: "The provider limits the rate of calls",
  server: "The provider failed to answer a call",
  unreachable: "The provider cannot be reached",
};

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** Why a running run makes no progress. With no connection, the page does not know. */
export function Delays({ view: { run, callTimeout } }: { view: View }) {
  const now = useNow();
  const connection = useConnectionState();
  if (!run.activity || connection !== "open") return null;
  const { wait, callsInFlight, oldestCallAt } = run.activity;
  const seconds = (now - Date.parse(oldestCallAt ?? "")) / 1000;
  return (
    <>
      {wait && <Waiting wait={wait} now={now} isIdle={!callsInFlight} />}
      {seconds > SLOW_SECONDS && (
        <Notice>
          <strong>A call has had no answer for {formatDuration(seconds)}.</strong> Its time limit is{" "}
          {formatDuration(callTimeout)}. The run goes on, and {plural(callsInFlight, "call")} in flight may be billed.
          Cancel ends it at once.
        </Notice>
      )}
    </>
  );
}

function Waiting({ wait, now, isIdle }: { wait: Schemas["CallWait"]; now: number; isIdle: boolean }) {
  const who = wait.isAskedFor || isIdle ? "The run" : "A call";
  const attempt = `attempt ${wait.attempt} of ${wait.mostAttempts}`;
  const isOver = Date.parse(wait.until) <= now;
  return (
    <Notice tone="warning">
      <strong>
        {WAIT_CAUSES[wait.cause]}.{" "}
        {isOver ? `It is tried again: ${attempt}.` : `${who} waits until ${formatClock(wait.until)}, for ${attempt}.`}
      </strong>
      <p>
        <Prose text={wait.message} />
      </p>
      <p>The run goes on by itself, and spends as soon as calls get through. Pause or Cancel stops that.</p>
    </Notice>
  );
}

function nextStep({ run, inJournal }: View): string {
  if (!inJournal || !canResume(run)) return "Run again starts a new run with the same options.";
  if (run.state === "capped") return "Resume goes on under a higher cap.";
  if (run.state === "failed")
    return "Once the cause is gone, Resume tries what is left, with another model if you like.";
  return "Resume does what is left, and pays for no finished unit twice.";
}

/** Why a run stopped short, and what to do. */
export function Shortfall({ view }: { view: View }) {
  const { run, causes } = view;
  const left = undone(run);
  return (
    <Notice tone={run.state === "failed" || run.state === "interrupted" ? "danger" : "warning"}>
      <strong>This run did not finish{left > 0 && `: ${plural(left, "unit was", "units were")} not reviewed`}.</strong>{" "}
      {run.reason && <Prose text={run.reason} />}
      {causes.map(({ reason, units }) => (
        <p key={reason}>
          {units < left && `${plural(units, "unit")}: `}
          <Prose text={capitalize(reason)} />
        </p>
      ))}
      <p>It spends nothing more. {nextStep(view)}</p>
    </Notice>
  );
}
