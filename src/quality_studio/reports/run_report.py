"""A report of one run. It holds what the snapshot holds, so it is the same at any later time and in any clone."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding, distinct, masked
from quality_studio.formats.layout import is_within, selects
from quality_studio.formats.run import Run
from quality_studio.formats.words import Kind
from quality_studio.reports import excerpts
from quality_studio.reports.ages import ages_by_severity
from quality_studio.reports.report import Report, ReportedUnit, ReportState, Section, Selection
from quality_studio.reports.spending import spend_of_run
from quality_studio.reports.tallies import LEVEL_ORDER, UnitGroups, assemble
from quality_studio.runs.finding_words import run_with_words
from quality_studio.runs.history import stored_run
from quality_studio.runs.snapshot import OutcomeName, UnitOutcome
from quality_studio.source.secrets import mask
from quality_studio.system.repository import Repository

_STATES: dict[OutcomeName, ReportState] = {
    "reviewed": "fresh",
    "skippedFresh": "fresh",
    "carried": "fresh",
    "notStarted": "notStarted",
    "running": "notStarted",
    "failed": "failed",
    "unsupported": "unsupported",
}


def report_of_run(repository: Repository, name: str, selection: Selection) -> Report:
    snapshot = run_with_words(repository, stored_run(repository, name))
    levels = [level for level in LEVEL_ORDER if level in snapshot.scope.levels and selection.level in (None, level)]
    if not levels or selection.kind not in (None, snapshot.kind):
        cause = f"The run {snapshot.run_id} is a {snapshot.kind} review at level {', '.join(snapshot.scope.levels)}."
        raise QualityError("not-in-run", cause, "Leave out --kind and --level, or choose another run.")

    mask_reason = cache(mask)
    groups: UnitGroups = {(snapshot.kind, level): [] for level in levels}
    findings = []
    resolved = []
    new: set[str] = set()
    for outcome in snapshot.units:
        if outcome.level not in levels:
            continue
        holds_a_path = len(levels) == 1 and any(is_within(path, outcome.path) for path in selection.paths)
        if holds_a_path or selects(selection.paths, outcome.path):
            groups[snapshot.kind, outcome.level].append(_reported_unit(outcome, snapshot.kind, mask_reason))
        findings += outcome.findings
        resolved += outcome.resolved
        new.update(finding.fingerprint for finding in outcome.new_findings)
    findings = _for_publishing(selection, findings)

    run = snapshot.run
    if run.reason:
        run = replace(run, reason=mask(run.reason))
    notes = []
    if run.state != "done":
        notes.append(f"This run is not done: it is {run.state}. {run.reason or ''}".strip())
    report = assemble(selection, groups, findings, notes)
    if not selection.paths:  # a snapshot does not say where the units are that it only counts
        report = replace(report, sections=[_with_unlisted(section, run) for section in report.sections])
    last_day = (run.finished_at or run.created_at)[:10]
    return replace(
        report,
        as_of=last_day,
        ages=ages_by_severity(report.findings, last_day),
        spend=spend_of_run(run),
        commit=run.commit,
        reviewed_at=run.finished_at,
        run=run,
        out_of_scope=run.out_of_scope,
        new=[finding.fingerprint for finding in findings if finding.fingerprint in new],
        resolved=_for_publishing(selection, resolved),
        excerpts=excerpts.quoted(findings),
    )


def _with_unlisted(section: Section, run: Run) -> Section:
    """Adds the units that lack a review and are only counted, so that the coverage does not look whole."""
    states = Counter(section.states)
    for counts in run.unlisted:
        if counts.level == section.level and counts.not_started:
            states["notStarted"] += counts.not_started
        if counts.level == section.level:
            states["unsupported"] += counts.unsupported
    return replace(section, states=dict(states), units=states.total())


def _reported_unit(outcome: UnitOutcome, kind: Kind, mask_reason: Callable[[str], str]) -> ReportedUnit:
    unit = ReportedUnit(
        level=outcome.level,
        path=outcome.path,
        symbol=outcome.symbol,
        kind=kind,
        state=_STATES[outcome.outcome],
        score=outcome.score,
        recorded_score=outcome.score if outcome.recorded_score is None else outcome.recorded_score,
        findings=len(outcome.counting_findings),
        share_seen=outcome.share_seen,
        unavailable={sensor: mask_reason(why) for sensor, why in outcome.unavailable.items()},
    )
    if not outcome.reason:
        return unit
    if unit.state != "fresh":
        return replace(unit, reason=mask_reason(outcome.reason))
    # The only reason that a fresh unit has is its cap.
    return replace(unit, cap=mask_reason(outcome.reason), cap_cause=mask_reason(outcome.cap or outcome.reason))


def _for_publishing(selection: Selection, findings: list[ListedFinding]) -> list[ListedFinding]:
    """A report is published, so it does not count on whoever stored the text to have masked it."""
    selected = [finding for finding in findings if selects(selection.paths, finding.path)]
    return [masked(finding, mask) for finding in distinct(selected)]
