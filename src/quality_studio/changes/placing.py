"""The findings of the reviews on the two sides of a change, and where they are in its later commit."""

from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from quality_studio.changes.commit_pair import CommitPair, CommittedReview, ReviewPair
from quality_studio.findings.listed import ListedFinding, list_as_recorded, list_finding, list_moved
from quality_studio.findings.placement import PlacedFinding, as_recorded
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.state.commit_sidecars import read_reviews
from quality_studio.state.committed import CommitState
from quality_studio.state.copies import Copies
from quality_studio.state.locator import FindingLocator
from quality_studio.state.refutations import without_verdicts
from quality_studio.state.summaries import ReviewSummary
from quality_studio.system import git_history


class ChangePlacer:
    def __init__(self, change: CommitPair, pairs: list[ReviewPair]) -> None:
        self._change = change
        self._pairs = pairs
        self._locator = FindingLocator(change.after, new_path=change.new_path, reviewed_text=self._reviewed_text)
        self._copies = {side.commit: Copies(side) for side in (change.before, change.after) if side}
        self._placed_old: dict[str, dict[str, PlacedFinding]] = {}  # by sidecar and fingerprint
        self._placed_new: dict[str, dict[str, PlacedFinding]] = {}
        self._gone_before: dict[str, set[str]] = {}  # fingerprints, by sidecar
        self._prefetch()

    def _prefetch(self) -> None:
        old_paths: set[str] = set()
        new_paths: set[str] = set()
        for pair in self._pairs:
            if pair.old:
                old_paths |= pair.old.unmasked.quoted_paths
            if pair.new:
                new_paths |= pair.new.unmasked.quoted_paths
        if self._change.before:
            self._change.before.tree.prefetch(old_paths)
        self._change.after.tree.prefetch(new_paths | {self._change.new_path(path) for path in old_paths})

    def _reviewed_text(self, review: Review) -> str | None:
        """Only the earlier commit is asked, so that the delta is the same on every machine."""
        before = self._change.before
        if before is None or before.tree.hash_of(review.unit.path) != review.own_hash:
            return None
        return before.tree.text(review.unit.path)

    # What each side holds

    def findings_before(self, pair: ReviewPair) -> list[ListedFinding]:
        if pair.old is None:
            return []
        side = pair.old.side
        review = side.without_lapsed_refutations(pair.old.review)
        return self._standing(side, pair.old.summary.unit, pair.old.summary, review)

    def findings_after(self, pair: ReviewPair) -> list[ListedFinding]:
        if pair.new is None:
            return []
        review = pair.new.review
        if pair.new.summary.has_refutation:  # it still holds for code that has only moved, which placing tells
            marks = {fingerprint: placed.mark for fingerprint, placed in self._place_all_new(pair).items()}
            lapsed = [one for one, mark in marks.items() if one in review.marks and not mark.verdict]
            review = replace(without_verdicts(review, lapsed), marks=marks)
        return self._standing(self._change.after, pair.unit, pair.new.summary, review)

    def _standing(self, side: CommitState, unit: Unit, summary: ReviewSummary, review: Review) -> list[ListedFinding]:
        """Returns the findings of a review as recorded, without those that a later review has withdrawn."""
        copies = self._copies[side.commit]
        findings = []
        for finding in (*review.all_findings, *review.moved):
            mark = review.mark(finding)
            if copies.was_withdrawn_since(review, as_recorded(finding, mark)):
                is_fresh = side.has(unit) and side.covers(unit, summary)
                if not is_fresh or finding in review.moved:
                    continue
            findings.append(side.triage.apply(list_finding(finding, mark, review.subject, review.kind)))
        return findings

    def earlier_forms(self, fingerprints: Collection[str]) -> dict[tuple[Kind, str], ListedFinding]:
        """Searches all sidecars of the earlier commit for findings from units that the change left alone."""
        before = self._change.before
        if before is None or not fingerprints:
            return {}
        git = before.tree.git
        files = git_history.sidecars_holding(git.objects.root, git.commit, sorted(fingerprints))
        forms = {}
        for review in read_reviews(git.objects, git.entries(files)).values():
            for finding in (*list_as_recorded(review), *list_moved(review)):
                if finding.fingerprint in fingerprints:
                    forms[review.kind, finding.fingerprint] = self._change.after.triage.apply(finding)
        return forms

    # Where a finding is in the later commit

    def place_new(self, pair: ReviewPair, finding: ListedFinding) -> PlacedFinding:
        return self._place_all_new(pair)[finding.fingerprint]

    def _place_all_new(self, pair: ReviewPair) -> dict[str, PlacedFinding]:
        assert pair.new
        file = pair.new.summary.file
        if file not in self._placed_new:
            placed = self._locator.locate(pair.unit, pair.new.summary, pair.new.review)
            self._placed_new[file] = self._by_fingerprint(pair.unit, pair.new, placed)
        return self._placed_new[file]

    def place_old(self, pair: ReviewPair, finding: ListedFinding) -> PlacedFinding:
        assert pair.old
        file = pair.old.summary.file
        if file not in self._placed_old:
            placed = self._locator.follow(pair.unit, pair.old.review)
            self._placed_old[file] = self._by_fingerprint(pair.unit, pair.old, placed)
        return self._placed_old[file][finding.fingerprint]

    def _by_fingerprint(
        self, unit: Unit, committed: CommittedReview, placed: list[PlacedFinding]
    ) -> dict[str, PlacedFinding]:
        moved = self._locator.follow_moved(unit, committed.review)
        return {one.finding.fingerprint: one for one in (*placed, *moved)}

    def was_gone_already(self, pair: ReviewPair, finding: ListedFinding) -> bool:
        """Whether an earlier change had deleted the code of a finding that a stale review still held."""
        old = pair.old
        if old is None or finding.fingerprint not in old.summary.fingerprints:
            return False
        file = old.summary.file
        if file not in self._gone_before:
            placed = self._earlier_locator.locate(old.summary.unit, old.summary, old.review)
            self._gone_before[file] = {one.finding.fingerprint for one in placed if one.placement == "gone"}
        return finding.fingerprint in self._gone_before[file]

    @cached_property
    def _earlier_locator(self) -> FindingLocator:
        assert self._change.before
        return FindingLocator(self._change.before, reviewed_text=self._reviewed_text)

    def is_code_gone(self, pair: ReviewPair, finding: ListedFinding) -> bool:
        placement = self.place_old(pair, finding).placement
        if placement != "unknown":
            return placement == "gone"
        path = self._change.new_path(finding.path)
        return path != "." and self._change.after.tree.git.entry(path) is None
