"""Gives `findings.placement` the texts of a tree. Lists, prompts, verification and `diff` all place findings here."""

from collections.abc import Callable
from functools import lru_cache

from quality_studio.findings.placement import PlacedFinding, place_as_recorded, place_findings
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.state import freshness
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.tree_state import TreeState
from quality_studio.units.source_file import SourceFile, Span


def _same_path(path: str) -> str:
    return path


class FindingLocator:
    def __init__(
        self,
        state: TreeState,
        *,
        new_path: Callable[[str], str] = _same_path,
        reviewed_text: Callable[[Review], str | None] | None = None,
        remembered_files: int = 64,
    ) -> None:
        """`new_path` tells of renames that the caller knows. `reviewed_text` stands in for the cache and git."""
        self._state = state
        self._new_path = new_path
        self._reviewed_text = reviewed_text or self._find_reviewed_text
        self.source = lru_cache(maxsize=remembered_files)(self._read_source)

    def locate(self, unit: Unit, summary: ReviewSummary, review: Review) -> list[PlacedFinding]:
        """Returns the findings of a review at today's lines. `unit` is its unit under today's name."""
        if self.is_unmoved(unit, summary):
            return place_as_recorded(review)
        return self.follow(unit, review)

    def is_unmoved(self, unit: Unit, summary: ReviewSummary) -> bool:
        """Whether the findings of a review are at the lines that it recorded."""
        if unit.symbol:
            return False  # a function keeps its hash when it moves within its file
        return self._state.covers(unit, summary)

    def follow(self, unit: Unit, review: Review) -> list[PlacedFinding]:
        """Looks for the code of each finding in the tree, even if the review is fresh."""
        if unit.is_aggregate:
            return place_findings(review, lambda path: self.source(self._member_path(unit, review, path)))

        def read_source(path: str) -> SourceFile | None:
            if path == review.unit.path:
                return self.source(unit.path)
            return self.source(self._new_path(path))

        function = self._state.hierarchy.function(unit)
        within = function.span if function else None
        return place_findings(review, read_source, within, self._reviewed_source(review))

    def follow_in(
        self, source: SourceFile, review: Review, *, within: Span | None = None, text_hash: str | None = None
    ) -> list[PlacedFinding]:
        """Looks for the code of each finding in a file that the caller has read, and whose hash it may know."""
        reviewed = source if text_hash == review.own_hash else self._reviewed_source(review)
        return place_findings(review, lambda _: source, within, reviewed)

    def _read_source(self, path: str) -> SourceFile | None:
        text = self._state.tree.text(path)
        if text is None:
            return None
        return SourceFile(path, text)

    def _member_path(self, unit: Unit, review: Review, old_path: str) -> str:
        """Returns today's path of a file of an aggregate: a new member with the same text is that file, renamed."""
        path = self._new_path(old_path)
        if review.aggregate is None or self._state.tree.hash_of(path):
            return path
        members = {member.path: member for member in review.aggregate.members}
        if old_path in members:
            for candidate in self._state.hierarchy.files_of(unit):
                if candidate in members:
                    continue
                if freshness.has_text(members[old_path], self._state.tree.hash_of(candidate)):
                    return candidate
        return path

    def _reviewed_source(self, review: Review) -> SourceFile | None:
        """Another tool's findings may tell their code only through the text that was reviewed."""
        if review.unit.level != "file" or not any(_lacks_quote(review, finding) for finding in review.findings):
            return None
        text = self._reviewed_text(review)
        if text is None:
            return None
        return SourceFile(review.unit.path, text)

    def _find_reviewed_text(self, review: Review) -> str | None:
        tree = self._state.tree
        if tree.hash_of(review.unit.path) == review.own_hash:
            return tree.text(review.unit.path)
        return ReviewedTexts(tree).find([review]).get(review.own_hash)


def _lacks_quote(review: Review, finding: Finding) -> bool:
    return finding.range is not None and review.mark(finding).surroundings is None
