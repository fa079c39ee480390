import { Check, CircleDashed, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { capitalize, formatNumber, plural } from "@/lib/format";
import { Notice, Prose } from "@/ui";
import { ShortList, UnitLink } from "@/views/parts";
import { CheckFindings } from "./CheckFindings";

type Result = Schemas["ShownCheckResult"];
type File = Schemas["CheckedFile"];

const VERDICTS = {
  passed: { icon: Check, word: "Passed" },
  failed: { icon: X, word: "Failed" },
  "not-checked": { icon: CircleDashed, word: "Not checked" },
} as const;

interface Props {
  result: Result;
  /** The files that no check has read yet. */
  toRead: string[];
  /** What can be done about those. */
  children: ReactNode;
}

export function CheckResult({ result, toRead, children }: Props) {
  const { findings, files, verdict, baseCommit } = result;
  const base = <code>{baseCommit.slice(0, 8)}</code>;
  if (!files.length && !result.ignoredRules.length && !result.decisions.length && verdict === "passed") {
    return <p className="muted">Nothing has changed since the base, {base}, so there is nothing to check.</p>;
  }
  const { icon: Icon, word } = VERDICTS[verdict];
  return (
    <>
      <div className="row wrapping">
        <strong className="changes-verdict mark" data-verdict={verdict}>
          <Icon aria-hidden /> {word}
        </strong>
        <span className="muted">
          {plural(files.filter((file) => file.changed).length, "file")} changed since {base}
          {result.hasUncommittedWork && ", with uncommitted work"}.{" "}
          {toRead.length > 0 && `${plural(toRead.length, "file is", "files are")} not checked yet.`}
        </span>
      </div>
      <Failures result={result} toRead={toRead} />
      {children}
      {toRead.length > 0 && <Files result={result} />}
      <Caveats result={result} />
      <CheckFindings title="New findings" findings={findings.new} />
      <CheckFindings title="Earlier findings in these files" findings={findings.persisting} />
      <CheckFindings title="Resolved" findings={findings.resolved} ended />
      {!toRead.length && <Files result={result} />}
    </>
  );
}

/** The gate's own next steps name commands and flags. Here a finding has a button, and unread files an offer. */
function Failures({ result, toRead }: Omit<Props, "children">) {
  const unreadable = result.files.filter(({ outcome }) => outcome === "not-checked").length - toRead.length;
  const failures = result.failures.filter(({ cause }) => cause !== "unreviewed");
  if (!failures.length && unreadable <= 0) return null;
  return (
    <ul className="plain-list wrap" aria-label="Why it fails">
      {failures.map(({ cause, message, nextStep }) => (
        <li key={cause}>
          {capitalize(message)}{" "}
          <span className="muted">
            {cause === "new-finding" || cause === "worse-finding" ? (
              "Fix it and check again, or dismiss it below and commit the decision."
            ) : (
              <Prose text={nextStep} />
            )}
          </span>
        </li>
      ))}
      {unreadable > 0 && (
        <li>
          {plural(unreadable, "file")} cannot be checked. <span className="muted">The list of files says why.</span>
        </li>
      )}
    </ul>
  );
}

function Caveats({ result: { sensorGaps, ignoredRules, notes } }: { result: Result }) {
  const caveats = [
    ...sensorGaps.map(({ sensor, files, reason }) => `${sensor} could not check ${plural(files, "file")}: ${reason}`),
    ...notes,
  ];
  if (ignoredRules.length) caveats.push(`These rules count once they are merged: ${ignoredRules.join(", ")}.`);
  if (!caveats.length) return null;
  return (
    <Notice tone="warning">
      {caveats.map((text) => (
        <p key={text}>
          <Prose text={text} />
        </p>
      ))}
    </Notice>
  );
}

const OUTCOMES: Record<File["outcome"], string> = {
  "not-checked": "not checked",
  reviewed: "checked",
  kept: "checked",
  "same-code": "only moved or reformatted",
  deleted: "deleted",
  "out-of-scope": "out of scope",
  "not-asked": "not asked for",
};

function Files({ result: { files, kind, decisions } }: { result: Result }) {
  const rank = (file: File) => Object.keys(OUTCOMES).indexOf(file.outcome);
  return (
    <>
      <details open={files.some(({ outcome }) => outcome === "not-checked")}>
        <summary>
          Files <span className="muted">{formatNumber(files.length)}</span>
        </summary>
        <ShortList
          label="Files of the check"
          className="changes-files"
          rows={files.toSorted((a, b) => rank(a) - rank(b))}
        >
          {({ path, outcome, reason }) => (
            <li key={path}>
              <span className={outcome === "not-checked" ? undefined : "muted"}>{OUTCOMES[outcome]}</span>{" "}
              <span className="wrap">
                {outcome === "deleted" ? (
                  <span className="mono muted">{path}</span>
                ) : (
                  <UnitLink unit={{ level: "file", path }} kind={kind} />
                )}{" "}
                <span className="muted small">
                  <Prose text={reason ?? ""} />
                </span>
              </span>
            </li>
          )}
        </ShortList>
      </details>
      {decisions.length > 0 && (
        <details>
          <summary>
            Decisions since the base <span className="muted">{formatNumber(decisions.length)}</span>
          </summary>
          <ShortList label="Decisions since the base" className="wrap" rows={decisions}>
            {({ description }, index) => (
              <li key={index}>
                <Prose text={description} />
              </li>
            )}
          </ShortList>
        </details>
      )}
    </>
  );
}
