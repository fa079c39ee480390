"""A report of today's state, or of one run. Building one changes no file."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit, is_within, selects
from quality_studio.formats.words import KINDS, LEVELS, SEVERITIES, Kind, Level
from quality_studio.reports import excerpts, tallies
from quality_studio.reports.report import Report, ReportedUnit, ReportState, Selection
from quality_studio.reports.trend import trend
from quality_studio.runs.history import stored_run
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.source.secrets import mask
from quality_studio.state import listing
from quality_studio.state.findings import current_findings, distinct
from quality_studio.state.status import status_of
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.text import printable

Groups = dict[tuple[Kind, Level], list[ReportedUnit]]
Mask = Callable[[str], str]
_LEVELS: tuple[Level, ...] = ("file", "function", "namespace", "module", "project")
_TREND_COMMITS = 100
_STATE_OF: dict[str, ReportState] = {
    **dict.fromkeys(("reviewed", "skippedFresh", "carried"), "fresh"),
    **dict.fromkeys(("notStarted", "running"), "notStarted"),
    "failed": "failed",
    "unsupported": "unsupported",
}


def report_of_today(state: WorkingState, selection: Selection) -> Report:
    kinds = [selection.kind] if selection.kind else KINDS
    found = _at_level(state, current_findings(state, kinds, selection.paths), selection.level)
    groups = _groups_today(state, selection, {finding.kind for finding in found if finding.counts})
    notes = status_of(state, selection.paths, [], []).notes
    graded = (unit for units in groups.values() for unit in units if unit.score is not None)
    summaries = (state.index.summaries[unit.unit, unit.kind][1] for unit in graded)
    return replace(
        _assembled(selection, groups, found, [*notes, *filter(None, [state.masker.failure])]),
        repository=printable(state.repository.root.name),
        commit=git.commit_of(state.repository.root, "HEAD"),
        reviewed_at=max((summary.reviewed_at for summary in summaries), default=None),
        excerpts=excerpts.in_context(state, found),
    )


def with_trend(report: Report, repository: Repository) -> Report:
    """Only the HTML page draws it. A run's report has none, since later commits would change it."""
    if report.run or not report.commit:
        return report
    return replace(report, trend=trend(repository, report.selection.paths, report.kinds, _TREND_COMMITS))


def _groups_today(state: WorkingState, selection: Selection, with_findings: set[Kind]) -> Groups:
    """A kind or a level that was never reviewed is there only if it was named, or if nothing else is."""
    present = {(kind, unit.level) for unit, kind in state.index.summaries}
    names = [file.rpartition("/")[2].split(".") for file in state.index.broken]
    present |= {(kind, level) for kind in KINDS for level in LEVELS for name in names if {kind, level} <= set(name)}
    masked = cache(mask)

    def units_of(kind: Kind, level: Level) -> list[ReportedUnit]:
        return [_today(state, unit, kind, masked) for unit in state.hierarchy.select([level], selection.paths)]

    groups: Groups = {}
    for kind in [selection.kind] if selection.kind else KINDS:
        for level in [selection.level] if selection.level else _LEVELS:
            units = units_of(kind, level) if (kind, level) in present else []
            if any(unit.state not in ("missing", "unsupported") for unit in units):
                groups[kind, level] = units
    # Another tool may have reviewed a file that is no unit here. Its findings still reach the gates.
    asked = with_findings if groups or with_findings else {selection.kind or "code"}
    for kind in sorted(asked - {kind for kind, _ in groups}):
        groups[kind, selection.level or "file"] = units_of(kind, selection.level or "file")
    return groups


def _today(state: WorkingState, unit: Unit, kind: Kind, masked: Mask) -> ReportedUnit:
    status = state.status(unit, kind)
    if status.score is None:
        return ReportedUnit(unit.level, status.path, unit.symbol, kind, status.state, reason=status.reason)
    summary = state.index.summaries[unit, kind][1]
    cap = state.score(summary).cap if summary.sensed else None
    reason = status.reason.removesuffix(cap).removesuffix("; ") if status.reason and cap else status.reason
    return ReportedUnit(
        unit.level,
        unit.path,
        unit.symbol,
        kind,
        status.state,
        status.score,
        status.recorded_score,
        status.findings,
        reason or None,
        cap,
        summary.share_seen,
        {sensor: masked(why) for sensor, why in summary.unavailable.items()},
    )


def _at_level(state: WorkingState, findings: list[ListedFinding], level: Level | None) -> list[ListedFinding]:
    """A finding that a file and its function share is listed under one of them, and belongs to both levels."""
    if level is None:
        return findings
    held = {
        found
        for _, summary in state.index.summaries.values()
        if summary.level == level
        for found in summary.fingerprints
    }
    return [finding for finding in findings if finding.fingerprint in held]


def report_of_run(repository: Repository, name: str, selection: Selection) -> Report:
    """Reads nothing but the snapshot, so it is the same at any later time and in any clone."""
    snapshot = stored_run(repository, name)
    levels = [level for level in _LEVELS if level in snapshot.scope.levels and selection.level in (None, level)]
    if not levels or selection.kind not in (None, snapshot.kind):
        cause = f"The run {snapshot.run_id} is a {snapshot.kind} review at level {', '.join(snapshot.scope.levels)}."
        raise QualityError("not-in-run", cause, "Leave out --kind and --level, or choose another run.")
    outcomes = [outcome for outcome in snapshot.units if outcome.level in levels]
    masked = cache(mask)
    groups: Groups = {(snapshot.kind, level): [] for level in levels}
    for outcome in outcomes:
        above = len(levels) == 1 and any(is_within(path, outcome.path) for path in selection.paths)
        if above or selects(selection.paths, outcome.path):
            groups[snapshot.kind, outcome.level].append(_of_outcome(outcome, snapshot.kind, masked))
    found = _once(selection, (finding for outcome in outcomes for finding in outcome.findings))
    new = {fingerprint for outcome in outcomes for fingerprint in outcome.new}
    run = replace(snapshot.run, reason=snapshot.reason and mask(snapshot.reason))
    notes = [] if run.state == "done" else [f"This run is not done: it is {run.state}. {run.reason or ''}".strip()]
    return replace(
        _assembled(selection, groups, found, notes),
        commit=run.commit,
        reviewed_at=run.finished_at,
        run=run,
        new=[finding.fingerprint for finding in found if finding.counts and finding.fingerprint in new],
        resolved=_once(selection, (finding for outcome in outcomes for finding in outcome.resolved)),
        excerpts=excerpts.quoted(found),
    )


def _of_outcome(outcome: UnitOutcome, kind: Kind, masked: Mask) -> ReportedUnit:
    state, reason = _STATE_OF[outcome.outcome], outcome.reason and masked(outcome.reason)
    return ReportedUnit(
        outcome.level,
        outcome.path,
        outcome.symbol,
        kind,
        state,
        outcome.score,
        outcome.score if outcome.recorded_score is None else outcome.recorded_score,
        sum(finding.counts for finding in outcome.findings),
        None if state == "fresh" else reason,
        reason if state == "fresh" else None,
        outcome.share_seen,
        {sensor: masked(why) for sensor, why in outcome.unavailable.items()},
    )


def _once(selection: Selection, findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """A report is published, so it does not count on whoever stored the text to have masked it."""
    chosen = (finding for finding in findings if selects(selection.paths, finding.path))
    return [listing.masked(finding, mask) for finding in distinct(chosen)]


def _assembled(selection: Selection, groups: Groups, found: list[ListedFinding], notes: list[str]) -> Report:
    units = [unit for members in groups.values() for unit in members]
    counted = [finding for finding in found if finding.counts]
    severities = Counter(finding.severity for finding in counted)
    return Report(
        commit=None,
        reviewed_at=None,
        selection=replace(selection, paths=sorted({printable(path) for path in selection.paths})),
        sections=[tallies.section_of(kind, level, members) for (kind, level), members in groups.items()],
        unavailable_sensors=tallies.unavailable_of(units),
        notes=notes,
        severities={severity: severities[severity] for severity in SEVERITIES},
        findings=counted,
        not_counted=tallies.not_counted(found),
        excerpts={},
        units=units,
    )
