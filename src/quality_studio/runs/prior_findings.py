"""What earlier reviews found in a unit, placed in today's text."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, lru_cache

import msgspec

from quality_studio.findings import placement
from quality_studio.findings.identity import PriorFinding, with_own_fingerprint
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.finding import Finding, Mark
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind, Level
from quality_studio.review.reminders import starts_within
from quality_studio.review.subject import Subject
from quality_studio.state.locator import FindingLocator
from quality_studio.state.merges import findings_of, with_records_of
from quality_studio.state.summaries import ReviewSummary, UnitKey
from quality_studio.state.whereabouts import FindingSorter, Whereabouts, is_settled, summaries_with_findings
from quality_studio.state.working import WorkingState
from quality_studio.units.hierarchy import Hierarchy
from quality_studio.units.source_file import SourceFile

OTHER_LEVEL: dict[Level, Level] = {"file": "function", "function": "file"}


class PriorFindings:
    def __init__(self, state: WorkingState, kind: Kind, locator: FindingLocator, levels: Collection[Level]) -> None:
        """Looks for findings that have left their unit now, before the run rewrites the reviews that hold them."""
        self._state = state
        self._kind = kind
        self._sorter = FindingSorter(state, locator)
        self._findings_in_file = lru_cache(maxsize=4)(self._place_findings_in_file)
        self._strays = self._find_strays({*levels, *(OTHER_LEVEL.get(level, level) for level in levels)})

    @cached_property
    def _summaries(self) -> dict[UnitKey, ReviewSummary]:
        return summaries_with_findings(self._state, [self._kind])

    def _find_strays(self, levels: set[Level]) -> dict[tuple[Level, str], list[PlacedFinding]]:
        """Returns them by the level of their review and by today's path."""
        if not levels:
            return {}
        candidates = {key: summary for key, summary in self._summaries.items() if summary.level in levels}
        self._state.hierarchy.load_functions({unit.path for unit, _ in candidates if unit.symbol})
        unsettled = {
            key: summary for key, summary in candidates.items() if not is_settled(self._state, key[0], summary)
        }
        strays: dict[tuple[Level, str], list[PlacedFinding]] = {}
        for (unit, _), sides in self._sorter.sort_all(unsettled).items():
            for whereabouts in sides:
                for placed in whereabouts.strayed:
                    strays.setdefault((unit.level, placed.path), []).append(placed)
        return strays

    def add_to(self, subject: Subject, reviews: list[Review]) -> Subject:
        """Returns the subject with its last review, and the findings that it must know of. A merge leaves several."""
        at_home, departed = findings_of(self._sort(subject, review) for review in reviews)
        for placed in self._strays_in(subject, subject.unit.level):
            at_home.setdefault(placed.finding.fingerprint, _adopted(placed, subject.unit.symbol))
        sources = dict(subject.sources)
        for placed in at_home.values():
            # A digest does not show every file, and a finding may stand at a caller.
            if placed.path in sources or not may_be_sent(self._state.hierarchy, placed.path):
                continue
            if source := self._sorter.locator.source(placed.path):
                sources[placed.path] = source
        return replace(
            subject,
            sources=sources,
            previous=with_records_of(reviews),
            prior=[self._as_prior(self._with_own_id(placed)) for placed in at_home.values()],
            departed=[placed for fingerprint, placed in departed.items() if fingerprint not in at_home],
            related=[self._as_prior(placed) for placed in self._related(subject, at_home.keys())],
            owners_of=self._sorter.copies.owners_of,
        )

    def _with_own_id(self, placed: PlacedFinding) -> PlacedFinding:
        if placed.mark.claim and self._sorter.copies.must_yield_fingerprint(placed):
            return replace(placed, finding=with_own_fingerprint(placed.finding, placed.mark.claim))
        return placed

    def _as_prior(self, placed: PlacedFinding) -> PriorFinding:
        mark = placed.mark
        if mark.verdict == "refuted" and not mark.verified_code:
            mark = mark.without_verdict()  # nothing tells whether what it rests on still stands
        if placed.placement == "unknown" and mark.claimed_line:
            mark = msgspec.structs.replace(mark, unverified=True)
        return replace(as_prior(self._state, placed.finding, mark), is_in_doubt=placed.is_in_doubt)

    def _sort(self, subject: Subject, review: Review) -> Whereabouts:
        locator = self._sorter.locator
        if subject.unit.is_aggregate:
            placed = locator.follow(subject.unit, review)
        elif subject.unit.symbol:
            placed = locator.follow_in(subject.source, review, within=subject.span)
        else:
            placed = locator.follow_in(subject.source, review, text_hash=subject.inputs[0].content_hash)
        return self._sorter.sort(subject.unit, review, placed)

    def _strays_in(self, subject: Subject, level: Level) -> list[PlacedFinding]:
        """Returns the findings of other units whose code is now in this one."""
        if not self._strays:
            return []
        strays = []
        for path in sorted({subject.unit.path, *self._state.hierarchy.files_of(subject.unit)}):
            strays += self._strays.get((level, path), [])
        if subject.unit.is_aggregate:
            return strays
        in_unit = []
        for placed in strays:
            if placed.placement == "found":  # the file may have changed since the plan was made
                placed = placement.follow(placed.finding, placed.mark, subject.source)
            if placed.placement != "gone" and starts_within(subject.source, placed, subject.span):
                in_unit.append(placed)
        return in_unit

    def _related(self, subject: Subject, own: Collection[str]) -> list[PlacedFinding]:
        """A file and its functions report the same defects, which must not get two identities."""
        if subject.unit.is_aggregate:
            return []
        level = OTHER_LEVEL[subject.unit.level]
        related = {}
        for placed in (*self._strays_in(subject, level), *self._findings_in_file(subject.source, level)):
            if placed.finding.range and placed.finding.fingerprint not in own:
                related[placed.finding.fingerprint] = placed
        return list(related.values())

    @cached_property
    def _summaries_by_place(self) -> dict[tuple[str, Level], list[tuple[Unit, ReviewSummary]]]:
        by_place: dict[tuple[str, Level], list[tuple[Unit, ReviewSummary]]] = {}
        for (unit, _), summary in self._summaries.items():
            by_place.setdefault((unit.path, unit.level), []).append((unit, summary))
        return by_place

    def _place_findings_in_file(self, source: SourceFile, level: Level) -> list[PlacedFinding]:
        """Returns the findings of a file's reviews at one level."""
        findings = []
        for unit, summary in self._summaries_by_place.get((source.path, level), []):
            for review in self._state.reviews_in(summary.file):
                placed = self._sorter.locator.follow_in(source, review)
                findings += self._sorter.sort(unit, review, placed).at_home
        return [placed for placed in findings if placed.path == source.path]


def may_be_sent(hierarchy: Hierarchy, path: str) -> bool:
    """Whether a file in which a finding stands is still in scope."""
    return hierarchy.is_reviewable(path) or (hierarchy.is_manifest(path) and hierarchy.listed[path].category != "scope")


def as_prior(state: WorkingState, finding: Finding, mark: Mark) -> PriorFinding:
    decision = state.triage.in_force(finding.fingerprint, finding.severity, mark.claim)
    if decision and decision.state in DISMISSED:
        reason = state.tree.masker([finding.locations[0].path]).mask(decision.reason)
        return PriorFinding(finding, mark, f"{decision.state}: {reason}")
    if mark.verdict == "refuted":
        return PriorFinding(finding, mark, f"refuted: {mark.verdict_reason or 'no reason given'}")
    return PriorFinding(finding, mark)


def _adopted(placed: PlacedFinding, symbol: str | None) -> PlacedFinding:
    location = msgspec.structs.replace(placed.finding.locations[0], symbol_id=symbol)
    finding = msgspec.structs.replace(placed.finding, locations=[location])
    mark = msgspec.structs.replace(placed.mark, moved_from=placed.mark.moved_from or placed.path)
    return replace(placed, finding=finding, mark=mark)
