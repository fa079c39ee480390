"""The order of a run's jobs, which decides what is reviewed when a cap ends the run early."""

import math
from collections import Counter

from quality_studio.findings.counting import is_excluded
from quality_studio.formats.grades import WEIGHTS
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind, at_least
from quality_studio.runs.plan import ReviewJob
from quality_studio.source.roles import Role, role_of
from quality_studio.state.summaries import FindingSummary
from quality_studio.state.working import WorkingState
from quality_studio.system import git

RECENT_COMMITS = 200


def riskiest_first(state: WorkingState, kind: Kind, jobs: list[ReviewJob], *, by_churn: bool) -> list[ReviewJob]:
    """Sorts the jobs by the role of their files, product code first, and those of one role by risk.

    A check does not go `by_churn`, since all its files have just changed.
    """
    if len(jobs) < 2:
        return jobs
    churn = git.churn(state.repository.root, RECENT_COMMITS) if by_churn else Counter()

    def place_of(job: ReviewJob) -> tuple[Role, float]:
        return min((_role_of_unit(state, unit), -_risk(state, unit, kind, churn)) for unit in job.units)

    return sorted(jobs, key=place_of)


def can_wait(unit: Unit) -> bool:
    """Whether a file or function is no product code. In a shared call it would use up the cap in that code's place."""
    return not unit.is_aggregate and role_of(unit.path) != Role.PRODUCT


def severe_findings(state: WorkingState, unit: Unit, kind: Kind) -> list[FindingSummary]:
    summary = state.reviews.summaries.get((unit, kind))
    if summary is None:
        return []
    return [finding for finding in state.as_of_today(summary).findings if at_least(finding.severity, "high")]


def _role_of_unit(state: WorkingState, unit: Unit) -> Role:
    return min(role_of(path) for path in state.hierarchy.files_of(unit))


def _risk(state: WorkingState, unit: Unit, kind: Kind, churn: Counter[str]) -> float:
    """Recent commits, size and open severe findings each raise a unit's risk."""
    paths = state.hierarchy.files_of(unit)
    commits = sum(churn[path] for path in paths) / len(paths)
    size = max(state.hierarchy.files[path].characters for path in paths)
    severity = 0
    for finding in severe_findings(state, unit, kind):
        triage_state = state.triage.state(finding.fingerprint, finding.severity, finding.claim)
        if not is_excluded(triage_state, refuted=finding.refuted):
            severity += WEIGHTS[finding.severity]
    return math.log2(1 + size / 1000) + 2 * math.log2(1 + commits) + 2 * math.log2(1 + severity)
