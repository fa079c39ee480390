"""As much of each statement as its state needs, and which statement speaks for which unit."""

from collections.abc import Mapping

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.evidence import Verdict
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import (
    Review,
    SubjectInput,
    policy_of,
)
from quality_studio.formats.words import Kind, Level, Severity, Tier


class SensorSummary(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The sensor verdict of a security statement."""

    key: str
    verdict: Verdict
    cause: str
    agent_score: int
    findings: list[tuple[str, Severity]]


class ReviewSummary(msgspec.Struct, frozen=True, array_like=True, gc=False, tag=0):
    """As much of a statement as its state and its effective score need."""

    level: Level
    path: str
    symbol: str | None
    kind: Kind
    covered: list[tuple[str, str, str]]
    policy: str
    score: int
    findings: list[tuple[str, Severity, bool, bool]]  # fingerprint, severity, refuted, anchored
    tier: Tier | None
    share_seen: float | None
    reviewed_at: str
    in_place: bool  # it has the name and folder that we would give it
    sensed: SensorSummary | None
    unavailable: dict[str, str]  # the sensors that could not check the unit, with the reason

    @property
    def fingerprints(self) -> list[str]:
        return [found[0] for found in (*self.findings, *(self.sensed.findings if self.sensed else ()))]

    @property
    def rank(self) -> tuple[bool, str]:
        """Of two sidecars on one unit, the one that ranks higher speaks for it."""
        return self.in_place, self.reviewed_at

    @property
    def unit(self) -> Unit:
        return Unit(self.level, self.path, self.symbol)

    @property
    def inputs(self) -> list[SubjectInput]:
        return [SubjectInput(*item) for item in self.covered]


class BrokenSidecar(msgspec.Struct, frozen=True, array_like=True, gc=False, tag=1):
    reason: str
    replaceable: bool


def broken_by(error: Unreadable) -> BrokenSidecar:
    return BrokenSidecar(f"its sidecar {error}", error.replaceable)


def summary_of(file: str, review: Review) -> ReviewSummary:
    unit = review.subject
    marked = ((finding, review.mark(finding)) for finding in review.findings)
    return ReviewSummary(
        unit.level,
        unit.path,
        unit.symbol,
        review.kind,
        [(item.path, item.selector, item.content_hash) for item in review.subject_inputs],
        policy_of(review.review_inputs.standards),
        review.grade.score,
        [(found.fingerprint, found.severity, mark.verdict == "refuted", not mark.unverified) for found, mark in marked],
        review.reading.tier if review.reading else None,
        review.reading.share_seen if review.reading else None,
        review.reviewed_at,
        file == layout.sidecar_path(unit, review.kind),
        _sensed_head(review),
        {
            item.provenance.sensor_id: item.unavailable_reason or "no reason was recorded"
            for item in review.deterministic_evidence or ()
            if not item.available
        },
    )


def _sensed_head(review: Review) -> SensorSummary | None:
    security, own = review.security, review.agent_grade or review.grade
    findings = [(finding.fingerprint, finding.severity) for finding in review.sensor_findings]
    return SensorSummary(security.key, security.verdict, security.cause, own.score, findings) if security else None


class ReviewIndex:
    """Which sidecar speaks for which unit. A statement is found by its unit and kind, whatever its file is called."""

    def __init__(self, entries: Mapping[str, ReviewSummary | BrokenSidecar]) -> None:
        self.summaries: dict[tuple[Unit, Kind], tuple[str, ReviewSummary]] = {}
        self.broken: dict[str, BrokenSidecar] = {}
        self.duplicates: list[tuple[str, ReviewSummary]] = []
        for file, entry in entries.items():
            if isinstance(entry, BrokenSidecar):
                self.broken[file] = entry
                continue
            key = (Unit(entry.level, entry.path, entry.symbol), entry.kind)
            rival = self.summaries.get(key)
            if rival and (rival[1].rank, file) >= (entry.rank, rival[0]):
                self.duplicates.append((file, entry))
                continue
            if rival:
                self.duplicates.append(rival)
            self.summaries[key] = (file, entry)

    def find(self, unit: Unit, kind: Kind) -> tuple[str, ReviewSummary | BrokenSidecar] | None:
        found = self.summaries.get((unit, kind))
        if self.broken and not (found and found[1].in_place):
            file = layout.sidecar_path(unit, kind)
            if file in self.broken:
                return file, self.broken[file]
        return found
