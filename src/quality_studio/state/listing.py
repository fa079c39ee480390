"""A finding as a reader gets it: masked, with its triage, and with no reference to another document."""

import os
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.source.secrets import mask
from quality_studio.state.decisions import Triage
from quality_studio.state.working import WorkingState
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.stat_cache import StatCache

_PROSE = ("title", "quote", "description", "recommendation", "verdict_reason", "triage_note")
_QUICKER_THAN_THE_CACHE = 100  # sidecars


def listed(finding: Finding, kind: Kind, unit: Unit, triage: Triage, mark: Mark | None = None) -> ListedFinding:
    return _triaged(_untriaged(finding, kind, unit, mark or Mark()), triage)


def as_recorded(review: Review, triage: Triage) -> list[ListedFinding]:
    return [_triaged(item, triage) for item in _of_statement(review)]


def recorded_in(state: WorkingState, files: Iterable[str]) -> dict[str, list[ListedFinding]]:
    """The findings in these sidecars, at the lines of the reviewed text."""

    def read(file: str) -> list[ListedFinding]:
        try:
            return _of_statement(state.sidecars.read(file))
        except Unreadable:  # it has changed since the survey
            return []

    def learn(unknown: list[tuple[str, os.stat_result]]) -> Iterator[list[ListedFinding]]:
        return (read(file) for file, _ in unknown)

    files = list(files)
    if len(files) <= _QUICKER_THAN_THE_CACHE:
        found = {file: read(file) for file in files}
    else:
        found = StatCache[list[ListedFinding]](state.repository, "findings", list[ListedFinding]).look_up(files, learn)
    return {file: [_triaged(item, state.triage) for item in found.get(file, ())] for file in files}


def masked(finding: ListedFinding, mask: Callable[[str], str]) -> ListedFinding:
    return replace(finding, **{name: mask(text) for name in _PROSE if (text := getattr(finding, name))})


def last_sensor_findings(state: WorkingState) -> CacheFile[list[ListedFinding]]:
    """What `quality sensors run` last printed, by sensor, so that it can be triaged before any review holds it."""
    return CacheFile(state.repository, "sensor-findings", list[ListedFinding])


def _of_statement(review: Review) -> list[ListedFinding]:
    findings = (*review.findings, *review.sensor_findings)
    return [_untriaged(found, review.kind, review.subject, review.mark(found)) for found in findings]


def _untriaged(finding: Finding, kind: Kind, unit: Unit, mark: Mark) -> ListedFinding:
    item = ListedFinding(
        fingerprint=finding.fingerprint,
        path=finding.locations[0].path if finding.locations else unit.path,
        line=finding.range.start.line if finding.range else None,
        end_line=finding.range.end.line if finding.range else None,
        severity=finding.severity,
        title=finding.title,
        state="open",
        kind=kind,
        level=unit.level,
        symbol=unit.symbol,
        aspect=finding.aspect,
        rule_id=finding.rule_id,
        quote=finding.evidence,
        description=finding.description,
        recommendation=finding.recommendation,
        unverified=mark.unverified,
        verdict=mark.verdict,
        verdict_reason=mark.verdict_reason,
        sensor=finding.source.sensor_id if finding.source else None,
    )
    return masked(item, mask)  # a sidecar may come from another tool, which may have masked nothing


def _triaged(item: ListedFinding, triage: Triage) -> ListedFinding:
    if decision := triage.in_force(item.fingerprint, item.severity):
        return replace(item, state=decision.state, triage_note=mask(f"{decision.reason} ({decision.author})"))
    reopened = triage.reopened(item.fingerprint, item.severity)
    return replace(item, triage_note=mask(f"reopened: it was {reopened}")) if reopened else item
