"""Why a check does not pass, and what to do about it."""

from dataclasses import dataclass

from msgspec.structs import replace

from quality_studio.changes import gate as gate_of_diff
from quality_studio.changes.check.result import CheckedFindings, CheckFailure
from quality_studio.changes.verdict import causes
from quality_studio.formats.change import DEFAULT_FAIL_ON, Delta
from quality_studio.formats.words import Severity


@dataclass(frozen=True, kw_only=True)
class CheckGate:
    fail_on: Severity = DEFAULT_FAIL_ON
    allow_unreviewed: bool = False  # code that cannot be read or may not be sent; never work that was left undone
    allow_lost_authentication: bool = False


def failures_of(
    delta: Delta, findings: CheckedFindings, gate: CheckGate, *, unreadable: dict[str, str], undone: dict[str, str]
) -> list[CheckFailure]:
    """`unreadable` and `undone` hold reasons by path. No second check would review the first sort."""
    commands = {finding.fingerprint: finding.dismiss for finding in (*findings.new, *findings.persisting)}

    def fix_or_dismiss(fingerprint: str) -> str:
        return f"Fix it and check again, or dismiss it with `{commands[fingerprint]}` and commit the decision."

    failures = []
    for cause, number in causes(replace(delta, unreviewed=[])).items():
        if cause == "lost-authentication" and gate.allow_lost_authentication:
            continue
        explanation = gate_of_diff.explain(cause, delta, fix_or_dismiss)
        failure = CheckFailure(
            cause=cause,
            count=number,
            message=gate_of_diff.with_count(explanation.worst_case, number),
            next_step=explanation.next_step,
            path=explanation.path,
            line=explanation.line,
            fingerprint=explanation.fingerprint,
        )
        failures.append(failure)
    if unreadable and not gate.allow_unreviewed:
        next_step = "Mend that, merge an exclusion before the code that it excludes, or pass --allow-unreviewed."
        failures.append(_unreviewed(unreadable, next_step))
    if undone:
        failures.append(_unreviewed(undone, "Mend that and check again. What was read is not paid for twice."))
    return failures


def _unreviewed(reasons: dict[str, str], next_step: str) -> CheckFailure:
    path = min(reasons)
    worst_case = f"{path} was not checked ({reasons[path].removesuffix('.')})"
    message = gate_of_diff.with_count(worst_case, len(reasons))
    return CheckFailure(cause="unreviewed", count=len(reasons), message=message, next_step=next_step, path=path)
