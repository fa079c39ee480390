"""What other reviews say of a finding: that they hold it too, or that they have withdrawn it."""

from functools import cached_property

from quality_studio.findings.identity import Owner
from quality_studio.findings.listed import short_id
from quality_studio.findings.placement import PlacedFinding
from quality_studio.formats.finding import Ending, claims_agree
from quality_studio.formats.review import Review
from quality_studio.state.summaries import FindingSummary, ReviewSummary
from quality_studio.state.tree_state import TreeState


class Copies:
    def __init__(self, state: TreeState) -> None:
        self._state = state

    @cached_property
    def _holders(self) -> dict[str, list[tuple[ReviewSummary, FindingSummary]]]:
        by_fingerprint: dict[str, list[tuple[ReviewSummary, FindingSummary]]] = {}
        for summary in self._state.reviews.with_conflict_sides():
            for finding in summary.findings:
                by_fingerprint.setdefault(finding.fingerprint, []).append((summary, finding))
        return by_fingerprint

    @cached_property
    def _waiting(self) -> set[str]:
        fingerprints: set[str] = set()
        for summary in self._state.reviews.with_conflict_sides():
            fingerprints.update(summary.moved)
        return fingerprints

    @cached_property
    def _endings(self) -> dict[str, list[tuple[ReviewSummary, Ending]]]:
        by_id: dict[str, list[tuple[ReviewSummary, Ending]]] = {}
        for summary in self._state.reviews.with_conflict_sides():
            for ending in summary.ended or ():
                by_id.setdefault(ending.id, []).append((summary, ending))
        return by_id

    def was_withdrawn_since(self, review: Review, placed: PlacedFinding) -> bool:
        """Whether a reviewer has withdrawn the finding since this review was made."""
        for summary, ending in self._endings.get(short_id(placed.finding.fingerprint), ()):
            is_same = summary.kind == review.kind and claims_agree(ending.claim, placed.mark.claim)
            is_later = ending.at > review.reviewed_at or placed.finding.fingerprint in _waiting_in(review)
            if is_same and ending.withdrawn and is_later:
                return True
        return False

    def is_adopted(self, review: Review, placed: PlacedFinding) -> bool:
        """Whether the review of another unit at the same level has taken the finding over."""
        for summary, finding in self._holders.get(placed.finding.fingerprint, ()):
            is_peer = summary.kind == review.kind and summary.level == review.unit.level
            if not is_peer or summary.unit == review.subject or not claims_agree(finding.claim, placed.mark.claim):
                continue
            if summary.reviewed_at > review.reviewed_at or self._holds_it_today(summary, placed):
                return True
        return False

    def _holds_it_today(self, summary: ReviewSummary, placed: PlacedFinding) -> bool:
        """An earlier review has the finding's code if that is in its unit, or if its own text has not changed."""
        unit = summary.unit
        if not self._state.has(unit):
            return False
        return self._state.covers(unit, summary) or (placed.placement != "gone" and placed.path == unit.path)

    def must_yield_fingerprint(self, placed: PlacedFinding) -> bool:
        """Whether another finding has the same fingerprint, and keeps it: by its decision, or else by its claim."""
        ours = placed.mark.claim
        if ours is None:
            return False
        decision = self._state.triage.decisions.get(placed.finding.fingerprint)
        if decision and decision == self._state.triage.matches.get((decision.fingerprint, ours)):
            return False  # the decision is on another report of this finding
        if decision and decision.claim:
            return decision.claim != ours
        for summary, held in self._holders.get(placed.finding.fingerprint, ()):
            is_conflict_side = summary.file in self._state.reviews.broken  # those are told apart when they are read
            if held.claim and held.claim < ours and not is_conflict_side:
                return True
        return False

    def owners_of(self, fingerprint: str) -> list[Owner]:
        """Returns all that has this fingerprint already."""
        owners = []
        if decision := self._state.triage.decisions.get(fingerprint):
            owners.append(Owner(decision.title, decision.claim, is_decision=True))
        for summary, held in self._holders.get(fingerprint, ()):
            owners.append(Owner(self._title_in(summary, fingerprint), held.claim))
        if fingerprint in self._waiting:
            owners.append(Owner("", None))  # its code is in another file, so no finding on this code is it
        for _, ending in self._endings.get(short_id(fingerprint), ()):
            owners.append(Owner("", ending.claim))
        return owners

    def _title_in(self, summary: ReviewSummary, fingerprint: str) -> str:
        for review in self._state.sidecars.unmasked_reviews(summary.file):
            for finding in review.findings:
                if finding.fingerprint == fingerprint:
                    return finding.title
        return ""


def _waiting_in(review: Review) -> list[str]:
    """A review has not looked at the findings that only wait in it, so any withdrawal is news to it."""
    return [finding.fingerprint for finding in review.moved]
