"""A report of today's state. Building one changes no file."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.reports import excerpts
from quality_studio.reports.ages import ages_by_severity
from quality_studio.reports.baseline import since_baseline
from quality_studio.reports.overview import MissingBaseline
from quality_studio.reports.owners import ownership_of
from quality_studio.reports.report import Report, ReportedUnit, Selection
from quality_studio.reports.spending import model_uses, spend_in_ledger
from quality_studio.reports.tallies import LEVEL_ORDER, UnitGroups, assemble
from quality_studio.reports.trend import trend
from quality_studio.source.out_of_scope import summarize_out_of_scope
from quality_studio.source.paths import file_name
from quality_studio.source.secrets import mask
from quality_studio.state.findings import current_findings
from quality_studio.state.status import status_notes
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.text import printable
from quality_studio.units.selection import select_units

_TREND_COMMITS = 100


def report_of_today(state: WorkingState, selection: Selection) -> Report:
    kinds = [selection.kind] if selection.kind else list(KINDS)
    findings = current_findings(state, kinds, selection.paths)
    if selection.level:
        findings = _at_level(state, findings, selection.level)
    groups = _groups(state, selection, kinds, {finding.kind for finding in findings if finding.counts})
    report = assemble(selection, groups, findings, status_notes(state, selection.paths) + state.tree.masking_notes)
    times = []
    reviews_by_model: Counter[str] = Counter()
    for unit in report.units:
        if unit.score is not None:
            summary = state.reviews.summaries[unit.unit, unit.kind]
            times.append(summary.reviewed_at)
            reviews_by_model[summary.model] += 1
    today = timestamp()[:10]
    changes = []
    missing_baselines = []
    for kind in report.kinds:
        change = since_baseline(state, kind, selection, findings)
        if isinstance(change, MissingBaseline):
            missing_baselines.append(change)
        else:
            changes.append(change)
    return replace(
        report,
        repository=printable(state.repository.root.name),
        commit=git.commit_of(state.repository.root, "HEAD"),
        reviewed_at=max(times, default=None),
        as_of=today,
        ages=ages_by_severity(report.findings, today),
        since_baseline=changes,
        missing_baselines=missing_baselines,
        ownership=ownership_of(state.tree, report.findings, today),
        models=model_uses(reviews_by_model),
        spend=spend_in_ledger(state.repository),
        out_of_scope=summarize_out_of_scope(state.tree.with_absent, selection.paths),
        excerpts=excerpts.in_context(state, findings),
    )


def with_trend(report: Report, repository: Repository) -> Report:
    """Adds the trend. A run's report has none, since later commits would change it."""
    if report.run or not report.commit:
        return report
    try:
        return replace(report, trend=trend(repository, report.selection.paths, report.kinds, _TREND_COMMITS))
    except QualityError as error:
        if error.code != "missing-object":
            raise
        return replace(report, notes=[*report.notes, f"There is no trend. {error.cause}"])


def _at_level(state: WorkingState, findings: list[ListedFinding], level: Level) -> list[ListedFinding]:
    """A finding that a file and its function share is listed under one of them, and belongs to both levels."""
    held: set[str] = set()
    for summary in state.reviews.summaries.values():
        if summary.level == level:
            held.update(summary.fingerprints)
    return [finding for finding in findings if finding.fingerprint in held]


def _groups(state: WorkingState, selection: Selection, kinds: list[Kind], kinds_with_findings: set[Kind]) -> UnitGroups:
    """A kind or a level that was never reviewed is there only if it was named, or if nothing else is."""
    mask_reason = cache(mask)

    def reported_units(kind: Kind, level: Level) -> list[ReportedUnit]:
        units = select_units(state.hierarchy, [level], selection.paths)
        return [_reported_unit(state, unit, kind, mask_reason) for unit in units]

    with_sidecars = _kinds_and_levels_with_sidecars(state)
    levels = [selection.level] if selection.level else LEVEL_ORDER
    groups: UnitGroups = {}
    for kind in kinds:
        for level in levels:
            if (kind, level) in with_sidecars:
                units = reported_units(kind, level)
                if any(unit.state not in ("missing", "unsupported") for unit in units):
                    groups[kind, level] = units

    # Another tool may have reviewed a file that is no unit here. Its findings still reach the gates.
    needed_kinds = kinds_with_findings
    if not groups and not needed_kinds:
        needed_kinds = {selection.kind or "code"}
    level = selection.level or "file"
    for kind in sorted(needed_kinds - {kind for kind, _ in groups}):
        groups[kind, level] = reported_units(kind, level)
    return groups


def _kinds_and_levels_with_sidecars(state: WorkingState) -> set[tuple[Kind, Level]]:
    present = {(kind, unit.level) for unit, kind in state.reviews.summaries}
    for file in state.reviews.broken:
        words = file_name(file).split(".")
        for kind in KINDS:
            for level in LEVELS:
                if kind in words and level in words:
                    present.add((kind, level))
    return present


def _reported_unit(state: WorkingState, unit: Unit, kind: Kind, mask_reason: Callable[[str], str]) -> ReportedUnit:
    status = state.status(unit, kind)
    summary = state.reviews.find(unit, kind)
    if status.score is None or not isinstance(summary, ReviewSummary):
        return ReportedUnit(
            level=unit.level, path=status.path, symbol=unit.symbol, kind=kind, state=status.state, reason=status.reason
        )
    reason = status.reason
    cap = cap_note = None
    if summary.sensors:  # the status gives both reasons in one
        reason = state.freshness(unit, summary).reason
        scored = state.score(summary)
        cap = scored.cap
        cap_note = scored.cap_note
    return ReportedUnit(
        level=unit.level,
        path=unit.path,
        symbol=unit.symbol,
        kind=kind,
        state=status.state,
        score=status.score,
        recorded_score=status.recorded_score,
        score_cause=status.score_cause,
        findings=status.findings,
        reason=reason,
        cap=cap_note,
        cap_cause=cap,
        share_seen=summary.share_seen,
        unavailable={sensor: mask_reason(why) for sensor, why in summary.unavailable.items()},
    )
