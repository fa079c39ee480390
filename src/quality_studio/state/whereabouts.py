"""Sorts the findings of a review by where they are today: in its unit, in another, or nowhere."""

from collections.abc import Collection
from dataclasses import dataclass, field

from msgspec.structs import replace

from quality_studio.findings.placement import PlacedFinding, gone
from quality_studio.formats import layout
from quality_studio.formats.finding import Location
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.state.copies import Copies
from quality_studio.state.dependencies import is_untouched
from quality_studio.state.locator import FindingLocator
from quality_studio.state.summaries import ReviewSummary, UnitKey, summary_of
from quality_studio.state.tree_state import TreeState
from quality_studio.state.working import WorkingState


@dataclass(frozen=True)
class Whereabouts:
    """A finding that another review has taken over is in none of the lists."""

    is_stale: bool
    at_home: list[PlacedFinding] = field(default_factory=list)
    strayed: list[PlacedFinding] = field(default_factory=list)  # into another unit, whose next review takes them over
    deleted: list[PlacedFinding] = field(default_factory=list)
    withdrawn: list[PlacedFinding] = field(default_factory=list)  # by a later review of another unit


class FindingSorter:
    def __init__(self, state: TreeState, locator: FindingLocator) -> None:
        self._state = state
        self.locator = locator
        self.copies = Copies(state)

    def sort(self, unit: Unit, review: Review, placed: list[PlacedFinding] | None = None) -> Whereabouts:
        """`unit` is under today's name, and may be gone. `placed` are the review's findings, if the caller has them."""
        exists = self._state.has(unit)
        summary = summary_of(layout.sidecar_path(review.subject, review.kind), review)
        result = Whereabouts(is_stale=not (exists and self._state.covers(unit, summary)))
        if placed is None:
            placed = self.locator.locate(unit, summary, review) if exists else self.locator.follow(unit, review)
        for one in placed:
            if one.finding.source:
                if exists:
                    result.at_home.append(one)
            elif result.is_stale and self.copies.was_withdrawn_since(review, one):
                result.withdrawn.append(one)
            elif exists and one.placement != "gone" and _has_stayed(unit, review, one):
                result.at_home.append(one)
            else:
                self._sort_absent(review, one, result)
        for one in self.locator.follow_moved(unit, review):
            if self.copies.was_withdrawn_since(review, one):
                result.withdrawn.append(one)
            elif exists and one.placement != "gone" and holds_path(unit, one.path):
                result.at_home.append(one)  # its code has come back
            else:
                self._sort_absent(review, one, result)
        return result

    def _sort_absent(self, review: Review, placed: PlacedFinding, result: Whereabouts) -> None:
        if self.copies.is_adopted(review, placed):
            return
        if placed.placement == "unknown" and not self._state.tree.hash_of(placed.path):
            folder = self.locator.renamed_folder(review.subject, review)
            placed = _on_folder(placed, folder) if folder else gone(placed.finding, placed.mark)
        if placed.placement == "gone":
            result.deleted.append(placed)
        else:
            result.strayed.append(placed)

    def sort_all(self, summaries: dict[UnitKey, ReviewSummary]) -> dict[UnitKey, list[Whereabouts]]:
        """Sorts the findings of many sidecars. One that has merge markers has two reviews."""
        state = self._state
        state.hierarchy.load_functions({unit.path for unit, _ in summaries if unit.symbol})
        state.tree.prefetch({unit.path for unit, _ in summaries})
        reviews = {key: state.reviews_in(summary.file) for key, summary in summaries.items()}
        every_review = []
        for sides in reviews.values():
            every_review += sides
        self.locator.prefetch(every_review)
        by_key: dict[UnitKey, list[Whereabouts]] = {}
        for key, sides in reviews.items():
            unit = key[0]
            by_key[key] = []
            for review in sides:
                # Git blends the sides of a conflict, so a side's hash does not vouch for the lines of its findings.
                placed = self.locator.follow(unit, review) if len(sides) > 1 else None
                by_key[key].append(self.sort(unit, review, placed))
        return by_key


def _on_folder(placed: PlacedFinding, folder: str) -> PlacedFinding:
    return PlacedFinding(replace(placed.finding, locations=[Location(folder)]), placed.mark, "unknown")


def _has_stayed(unit: Unit, review: Review, placed: PlacedFinding) -> bool:
    """Another tool's finding may point anywhere, and one that is placed as recorded has its file's old name."""
    if not placed.mark.moved_from or holds_path(unit, placed.path) or placed.path == review.unit.path:
        return True
    return _stands_at_a_caller(review, placed)


def _stands_at_a_caller(review: Review, placed: PlacedFinding) -> bool:
    """Such a finding stays with the file that broke the caller wherever that moves, so that either fix can end it."""
    if not placed.mark.rests_on:
        return False
    for stored in review.findings:
        if stored.fingerprint == placed.finding.fingerprint:
            return all(location.path != review.unit.path for location in stored.locations)
    return False


def holds_path(unit: Unit, path: str) -> bool:
    """Whether a finding in this file is one for the review of this unit."""
    if unit.level == "namespace":
        return unit.path in (path, layout.folder_of(path))
    return layout.is_within(path, unit.path)


def summaries_with_findings(state: WorkingState, kinds: Collection[Kind]) -> dict[UnitKey, ReviewSummary]:
    """Returns the reviews whose findings may count, by today's unit: a renamed file keeps its findings.

    A unit that is gone is among them, since its code may be elsewhere. One that is only out of scope is not.
    """
    summaries = {}
    for summary in state.reviews.with_conflict_sides():
        if summary.kind in kinds and summary.fingerprints and not _is_out_of_sight(state, summary):
            summaries[summary.unit, summary.kind] = summary
    for kind in kinds:
        if state.renames.may_hold_findings(kind):
            for unit, summary in state.renames.of_kind(kind).items():
                if summaries.pop((summary.unit, kind), None):
                    summaries[unit, kind] = summary
    return summaries


def _is_out_of_sight(state: WorkingState, summary: ReviewSummary) -> bool:
    """Whether the unit's code is still there, but is out of scope, ignored or not checked out."""
    if summary.path in state.hierarchy.files:
        return False
    unit = summary.unit
    if unit.is_aggregate:
        return not state.has(unit) and state.tree.has_files_below(unit.path)
    return not state.tree.is_gone(unit.path) and not state.has(unit)


def is_settled(state: TreeState, unit: Unit, summary: ReviewSummary) -> bool:
    """Whether all the findings of a review are where it recorded them, since it is of today's text."""
    if summary.moved or (state.reviews.broken and summary.file in state.reviews.broken):
        return False
    return state.has(unit) and state.covers(unit, summary) and is_untouched(state.tree, summary.dependencies)
