"""What a unit's sidecar is worth today: a review that stands with no call, or the best one to build on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.state.carrying import ReviewCarrier
from quality_studio.state.merges import MergedReviews
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.summaries import BrokenSidecar, ReviewSummary, summary_of
from quality_studio.state.working import WorkingState
from quality_studio.system.line_diff import line_edits


@dataclass(frozen=True, kw_only=True)
class Basis:
    current: Review | None = None  # a review of today's text
    is_carried: bool = False  # `current` is not what the sidecar holds
    sides: tuple[Review, ...] = ()  # if a merge brought several, and none is of today's text: the best first
    can_build_on: bool = False


class EarlierReviews:
    def __init__(
        self,
        state: WorkingState,
        carrier: ReviewCarrier,
        sidecars: Mapping[Unit, ReviewSummary | BrokenSidecar | None],
        is_usable: Callable[[Unit, ReviewSummary], bool],
        *,
        in_history: bool,
    ) -> None:
        """With `in_history`, other versions of a stale sidecar are looked for in git. A check must not trust those."""
        self._state = state
        self._carrier = carrier
        self._is_usable = is_usable
        stale = {}
        for unit, sidecar in sidecars.items():
            if isinstance(sidecar, ReviewSummary) and not state.covers(unit, sidecar):
                stale[unit] = sidecar
        self._merged = MergedReviews(state, stale.values() if in_history else ())
        reviews = []
        for unit, summary in stale.items():
            if unit.level == "file" and is_usable(unit, summary):
                reviews += state.sidecars.unmasked_reviews(summary.file)
        carrier.prefetch(reviews)
        state.tree.prefetch({unit.path for unit in stale if not unit.is_aggregate})

    def basis(self, unit: Unit, file: str) -> Basis:
        sides = self._merged.sides(unit, file)
        is_broken = file in self._state.reviews.broken
        usable = [side for side in sides if self._is_usable(unit, summary_of(file, side))]
        usable.sort(key=lambda side: side.reviewed_at, reverse=True)
        for side in usable:
            current = self._carrier.carried(unit, side)
            if current and (is_broken or len(sides) > 1):
                others = [other for other in sides if other is not side]
                return Basis(current=self._merged.mended(unit, current, others), is_carried=True, can_build_on=True)
            if current:
                return Basis(current=current, is_carried=current != side, can_build_on=True)
        if len(sides) < 2:
            return Basis(can_build_on=bool(usable))
        best_first = self._nearest_first(unit, usable) + [side for side in sides if side not in usable]
        return Basis(sides=tuple(best_first), can_build_on=bool(usable))

    def _nearest_first(self, unit: Unit, sides: list[Review]) -> list[Review]:
        """Orders the reviews of a file by how many lines have changed since. Those whose text is lost come last."""
        if unit.level != "file":
            return sides
        today = (self._state.tree.text(unit.path) or "").split("\n")
        distances = {}
        for text_hash, text in ReviewedTexts(self._state.tree).find_for_matching(sides).items():
            edits = line_edits(text.split("\n"), today)
            distances[text_hash] = sum(len(edit.added) + len(edit.removed) for edit in edits)
        return sorted(sides, key=lambda side: distances.get(side.own_hash, float("inf")))
