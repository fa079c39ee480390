"""Why a change fails the gate, and what to do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from quality_studio.findings.listed import place_of, short_id
from quality_studio.formats.change import Cause, ChangedFinding, ChangeReview, Delta
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import SEVERITIES
from quality_studio.system.text import clip


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    """What the user wants to fail on. The threshold for findings is the change review's."""

    regressions: bool
    allow_unreviewed: bool = False
    allow_lost_authentication: bool = False
    new_boundaries: bool = False


class GateFailure(Record, frozen=True, kw_only=True):
    key: str  # of the change
    commit: str
    cause: Cause
    count: int
    message: str  # names the worst case, and how many more there are
    next_step: str


class Explanation(NamedTuple):
    worst_case: str
    next_step: str
    path: str  # of the worst case
    line: int | None = None
    fingerprint: str | None = None  # if the worst case is a finding


def failures_of(review: ChangeReview, gate: GateOptions) -> list[GateFailure]:
    causes: dict[Cause, int] = {}
    if gate.regressions:
        causes.update(review.causes)
    if gate.allow_unreviewed:
        causes.pop("unreviewed", None)
    if gate.allow_lost_authentication:
        causes.pop("lost-authentication", None)
    if gate.new_boundaries and review.delta.boundaries.new:
        causes["new-boundary"] = len(review.delta.boundaries.new)

    failures = []
    for cause, number in causes.items():
        explanation = explain(cause, review.delta, _fix_or_dismiss)
        failure = GateFailure(
            key=review.key,
            commit=review.change_set.result_commit,
            cause=cause,
            count=number,
            message=with_count(explanation.worst_case, number),
            next_step=explanation.next_step,
        )
        failures.append(failure)
    return failures


def with_count(worst_case: str, number: int) -> str:
    if number > 1:
        return f"{worst_case}, and {number - 1:,} more."
    return f"{worst_case}."


def explain(cause: Cause, delta: Delta, fix_or_dismiss: Callable[[str], str]) -> Explanation:
    """`fix_or_dismiss` gives the next step for the finding with a fingerprint."""
    match cause:
        case "new-finding":
            finding = _worst_gating(delta.findings.new)
            return _explain_finding(f"new {_describe(finding)}", finding, fix_or_dismiss)
        case "worse-finding":
            finding = _worst_gating(delta.findings.persisting)
            worst_case = f"{_describe(finding)} got worse"
            if finding.note:
                worst_case += f" ({finding.note})"
            return _explain_finding(worst_case, finding, fix_or_dismiss)
        case "worse-sensor-verdict":
            return _explain_sensor_verdict(delta, fix_or_dismiss)
        case "lost-authentication":
            route = delta.lost_authentication[0]
            place = place_of(route.path, route.line)
            return Explanation(
                f"{route.name} at {place} lost its authentication (required → {route.authentication})",
                "Restore it, or pass --allow-lost-authentication if that is meant.",
                route.path,
                route.line,
            )
        case "unreviewed":
            unit = delta.unreviewed[0]
            next_step = f"Run `quality review --kind {unit.kind}` and commit the sidecars, or pass --allow-unreviewed."
            if unit.state == "unsupported":
                next_step = f"It cannot be reviewed ({unit.reason}). Mend that, or pass --allow-unreviewed."
            return Explanation(f"changed code with no fresh review in {unit.unit_path}", next_step, unit.unit_path)
        case "new-boundary":
            boundary = delta.boundaries.new[0]
            return Explanation(
                f"new entry point {boundary.name} at {place_of(boundary.path, boundary.line)}",
                "Remove it, or run without --fail-on-new-boundary once it is approved.",
                boundary.path,
                boundary.line,
            )


def _explain_finding(worst_case: str, finding: ChangedFinding, fix_or_dismiss: Callable[[str], str]) -> Explanation:
    return Explanation(worst_case, fix_or_dismiss(finding.fingerprint), finding.path, finding.line, finding.fingerprint)


def _explain_sensor_verdict(delta: Delta, fix_or_dismiss: Callable[[str], str]) -> Explanation:
    verdict = delta.worse_sensor_verdicts[0]
    unit = Unit(verdict.level, verdict.unit_path, verdict.symbol)
    worst_case = f"the sensor verdict of {unit.label} went {verdict.before} → {verdict.after}"
    for finding in (*delta.findings.new, *delta.findings.persisting):
        if finding.fingerprint == verdict.fingerprint:
            return _explain_finding(f"{worst_case} for the {_describe(finding)}", finding, fix_or_dismiss)
    return Explanation(
        f"{worst_case} ({verdict.reason})",
        f"Mend that (see `quality sensors list`), and have the {verdict.kind} review made again.",
        verdict.unit_path,
    )


def _worst_gating(findings: list[ChangedFinding]) -> ChangedFinding:
    gating = [finding for finding in findings if finding.gates]
    return min(gating, key=lambda finding: SEVERITIES.index(finding.severity))


def _describe(finding: ChangedFinding) -> str:
    place = place_of(finding.path, finding.line, finding.cell)
    return f'{finding.severity} finding {short_id(finding.fingerprint)} "{clip(finding.title, 100)}" at {place}'


def _fix_or_dismiss(fingerprint: str) -> str:
    command = f'quality triage {short_id(fingerprint)} waived --reason "..."'
    return f"Fix it and review again, or dismiss it with `{command}`; then commit."
