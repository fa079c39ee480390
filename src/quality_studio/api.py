"""The Python API. `paths` are as on the command line: they choose the repository, and the part of it.

Expected failures raise `QualityError`. Results are frozen msgspec records.
"""

import os
from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

from quality_studio.agents.contract import Agent
from quality_studio.changes.check.calling import check_lock
from quality_studio.changes.check.failures import CheckGate
from quality_studio.changes.check.proposal import propose_check
from quality_studio.changes.check.result import CheckResult
from quality_studio.changes.check.running import run_check
from quality_studio.changes.review import review_change
from quality_studio.changes.transitions import choose
from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.change import DEFAULT_FAIL_ON, ChangeReview
from quality_studio.formats.decision import Decision
from quality_studio.formats.words import KINDS, SEVERITIES, AgentName, Kind, Level, Severity, TriageState
from quality_studio.runs.estimate import Estimate
from quality_studio.runs.proposal import propose, propose_to_run, read_run_options
from quality_studio.runs.review_run import run_review
from quality_studio.runs.snapshot import Snapshot
from quality_studio.state.findings import filter_of, filtered_findings
from quality_studio.state.sensor_gaps import CheckedStatus, SensorGap, checked_status_of, sensor_gaps
from quality_studio.state.triage import Until, decide
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import locate
from quality_studio.system.text import count

__all__ = [
    "CheckOptions",
    "QualityError",
    "ReviewOptions",
    "check",
    "diff",
    "estimate",
    "findings",
    "review",
    "status",
    "triage",
    "triage_many",
    "unchecked",
]

StrPath = str | os.PathLike[str]


class CheckOptions(TypedDict, total=False):
    """The flags that `quality check` shares with `quality review`. What is left out comes from the settings."""

    kind: Kind
    force: bool
    agent: AgentName
    model: str
    thinking: str
    base_url: str
    max_tokens: int
    max_cost: float
    jobs: int
    timeout: float
    flex: bool


class ReviewOptions(CheckOptions, total=False):
    """The flags of `quality review`."""

    levels: Sequence[Level]
    since: str
    upgrade: bool
    full: bool
    verify: bool
    broker: str


def status(*paths: StrPath, kinds: Sequence[Kind] = ("code",), levels: Sequence[Level] = ("file",)) -> CheckedStatus:
    repository, chosen = locate(paths)
    return checked_status_of(WorkingState(repository), chosen, kinds, levels)


def findings(
    *paths: StrPath,
    kinds: Sequence[Kind] = KINDS,
    severity: Severity = "info",
    text: str | None = None,
    like: str | None = None,
    everything: bool = False,
) -> list[ListedFinding]:
    """Worst first. `everything` adds the dismissed and refuted ones, and those on deleted code."""
    repository, chosen = locate(paths)
    state = WorkingState(repository)
    matches = filtered_findings(state, filter_of(state, chosen, kinds, severity, text=text, like=like))
    return [finding for finding in matches if everything or finding.counts]


def unchecked(*paths: StrPath, kinds: Sequence[Kind] = KINDS) -> list[SensorGap]:
    """Returns what the sensors could not check. Where there is any, `findings` may lack some."""
    repository, chosen = locate(paths)
    return sensor_gaps(WorkingState(repository), kinds, chosen)


def triage(path: StrPath, fingerprint: str, state: TriageState, *, reason: str, until: Until = None) -> Decision:
    return decide(WorkingState(locate([path])[0]), [fingerprint], state, reason, until)[0]


def triage_many(
    path: StrPath, chosen: Iterable[ListedFinding | str], state: TriageState, *, reason: str, until: Until = None
) -> list[Decision]:
    """Decides on all of these findings or ids, or on none. To go by a filter, pass what `findings` returns."""
    if isinstance(chosen, str):
        chosen = [chosen]
    return decide(WorkingState(locate([path])[0]), list(chosen), state, reason, until)


def diff(
    path: StrPath = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    last: int | None = None,
    fail_on: Severity = DEFAULT_FAIL_ON,
) -> list[ChangeReview]:
    """Returns the changes, newest first, as `quality diff --no-agent --no-write` does. `path` names the repository."""
    _require_severity(fail_on)
    if last is not None and last < 1:
        raise QualityError("bad-setting", f"`last` is {last}.", "Give 1 or more.")
    repository, _ = locate([path])
    return [review_change(repository, step, fail_on) for step in choose(repository.root, base, head, last)]


def estimate(*paths: StrPath, **options: Unpack[ReviewOptions]) -> Estimate:
    return propose(*read_run_options(paths, options)).estimate


def review(*paths: StrPath, consent: bool, **options: Unpack[ReviewOptions]) -> Snapshot:
    """Blocks until the run ends; check its `state`. Without `consent`, it refuses a run that would spend anything."""
    proposal = propose_to_run(*read_run_options(paths, options))
    if proposal.needs_consent and not consent:
        raise QualityError("no-consent", "This review would call a model.", "See `estimate`, then pass consent=True.")
    return run_review(proposal).snapshot


def check(
    *paths: StrPath,
    consent: bool,
    base: str | None = None,
    fail_on: Severity = DEFAULT_FAIL_ON,
    allow_unreviewed: bool = False,
    allow_lost_authentication: bool = False,
    **options: Unpack[CheckOptions],
) -> CheckResult:
    """Blocks until the check ends; read its `verdict`. Without `consent`, it refuses one that would spend anything."""
    _require_severity(fail_on)
    if unknown := sorted(options.keys() - CheckOptions.__optional_keys__):  # a mistyped cap must not go unnoticed
        known = ", ".join(sorted(CheckOptions.__optional_keys__))
        raise QualityError("bad-setting", f"`{unknown[0]}` is no option of a check.", f"Use one of: {known}.")
    gate = CheckGate(
        fail_on=fail_on, allow_unreviewed=allow_unreviewed, allow_lost_authentication=allow_lost_authentication
    )
    with check_lock(locate(paths)[0]):
        proposal = propose_check(paths, base, options)
        if proposal.spends and isinstance(proposal.choice.agent, Agent) and not consent:
            cause = f"This check would make about {count(proposal.estimate.operations, 'call')} to a model."
            raise QualityError("no-consent", cause, "Pass consent=True, and a cap such as max_cost.")
        return run_check(proposal, gate)


def _require_severity(fail_on: Severity) -> None:
    if fail_on not in SEVERITIES:
        raise QualityError("bad-setting", f"`{fail_on}` is no severity.", f"Use one of: {', '.join(SEVERITIES)}.")
