"""Carries a review over a new name for its file and over a change of layout alone, with no call."""

from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import TypeVar

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.finding import Dependency, Finding, VerifiedCode
from quality_studio.formats.hashes import content_hash
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.review_updates import reformatted, renamed
from quality_studio.index.languages import language_of
from quality_studio.state import freshness
from quality_studio.state.earlier_texts import earlier_layout_with, has_same_code, missing_from, recent_texts
from quality_studio.state.reformatted import ReformattedFile
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.summaries import ReviewSummary, summary_of
from quality_studio.state.tree_state import TreeState
from quality_studio.units.functions import functions_in
from quality_studio.units.hierarchy import own_input

_ShownCode = TypeVar("_ShownCode", Dependency, VerifiedCode)
_Files = dict[str, ReformattedFile]  # by today's path
_FILES_REMEMBERED = 16


class ReviewCarrier:
    def __init__(self, state: TreeState) -> None:
        self._state = state
        self._tree = state.tree
        self._hierarchy = state.hierarchy
        self._reviewed_texts = ReviewedTexts(state.tree)
        self._found: dict[str, str | None] = {}  # the unmasked texts of file reviews, by content hash
        self._functions_in = lru_cache(_FILES_REMEMBERED)(functions_in)
        self._recent_texts = lru_cache(_FILES_REMEMBERED)(lambda path: list(recent_texts(self._tree, path)))
        self._file = lru_cache(_FILES_REMEMBERED)(lambda path, before: ReformattedFile(self._tree, path, before))

    def prefetch(self, reviews: Collection[Review]) -> None:
        """Saves time before these file reviews are carried: their texts are fetched together."""
        wanted = [review for review in reviews if review.own_hash not in self._found and language_of(review.unit.path)]
        found = self._reviewed_texts.find_unmasked(wanted)
        self._found |= {review.own_hash: found.get(review.own_hash) for review in wanted}

    def rests_on_old_layout(self, summary: ReviewSummary) -> bool:
        """Whether a file was reformatted that a finding or a verdict rests on, told without reading the sidecar."""
        for finding in summary.findings:
            shown: list[Dependency | VerifiedCode] = [*finding.rests_on, *finding.verified_code]
            for code in shown:
                path = code.path or summary.path
                if self._is_hidden(code, path) and earlier_layout_with(self._tree, path, code):
                    return True
        return False

    def carried(self, unit: Unit, review: Review) -> Review | None:
        """Returns the review as one of today's unit, which it may be already, or None if the code has changed."""
        summary = summary_of(layout.sidecar_path(review.subject, review.kind), review)
        files: _Files | None = {}
        if not self._state.covers(unit, summary):
            files = self._members(unit, review) if unit.is_aggregate else self._own_file(unit, review)
        if files is None:
            return None
        old_path = review.unit.path
        if old_path != unit.path:
            review = renamed(review, unit, self._hierarchy.id_of(unit), own_input(unit, review.own_hash))
        if files:
            aggregate = self._hierarchy.aggregate(unit) if unit.is_aggregate else None
            inputs = self._hierarchy.inputs(unit)
            review = reformatted(review, self._hierarchy.id_of(unit), inputs, aggregate, self._keep_text(unit))
        return self._with_code_moved(review, files, old_path)

    # The earlier texts of what a review covers

    def _own_file(self, unit: Unit, review: Review) -> _Files | None:
        if review.subject_inputs != own_input(review.subject, review.own_hash):
            return None  # another tool's review may cover several files
        if language_of(unit.path) != language_of(review.unit.path):
            return None

        def is_reviewed_text(text: str) -> bool:
            if not unit.symbol:
                return content_hash(text) == review.own_hash
            function = self._functions_in(unit.path, text).get(unit.symbol)
            return function is not None and function.content_hash == review.own_hash

        texts = self._texts_of(review.unit.path, review) if unit.symbol else self._reviewed_text(review)
        file = self._first_alike(unit.path, texts, is_reviewed_text)
        return {unit.path: file} if file else None

    def _members(self, unit: Unit, review: Review) -> _Files | None:
        """Returns the changed files of an aggregate, if each has changed in layout alone."""
        if review.aggregate is None or review.aggregate.excluded != self._hierarchy.aggregate(unit).excluded:
            return None
        members = {member.path: member for member in review.aggregate.members}
        if members.keys() != set(self._hierarchy.files_of(unit)):
            return None
        files = {}
        for path in freshness.changed_members(self._hierarchy, review):
            if path not in members:  # a manifest that is no source
                return None

            def is_reviewed_text(text: str, path: str = path) -> bool:
                return freshness.has_text(members[path], content_hash(text))

            file = self._first_alike(path, self._texts_of(path, review), is_reviewed_text)
            if file is None:
                return None
            files[path] = file
        return files or None

    def _texts_of(self, path: str, review: Review) -> Iterator[str]:
        """Yields the earlier texts of a file: that of its own review, and then those that git has."""
        if not language_of(path):
            return
        if summary := self._state.reviews.summaries.get((Unit("file", path), review.kind)):
            for file_review in self._state.sidecars.unmasked_reviews(summary.file):
                yield from self._reviewed_text(file_review)
        yield from self._recent_texts(path)

    def _reviewed_text(self, file_review: Review) -> Iterator[str]:
        """Yields the text that a file review covers, if that is at hand."""
        self.prefetch([file_review])
        if text := self._found.get(file_review.own_hash):
            yield text

    def _first_alike(self, path: str, texts: Iterator[str], is_wanted: Callable[[str], bool]) -> ReformattedFile | None:
        for text in texts:
            if is_wanted(text) and has_same_code(self._tree, path, text):
                return self._file(path, text)
        return None

    def _keep_text(self, unit: Unit) -> list[str]:
        """Keeps today's text for the next change to be read against, and returns its ids in git."""
        content = self._tree.content(unit.path) if unit.level == "file" else None
        if content is None:
            return []
        return self._reviewed_texts.keep(content_hash(content.unmasked_text), content)

    # The findings

    def _with_code_moved(self, review: Review, files: _Files, old_path: str) -> Review:
        marks = dict(review.marks)

        def moved(finding: Finding) -> Finding:
            mark = review.mark(finding)
            of_finding = dict(files)  # it may stand at a caller
            rests_on = [self._shown_today(code, code.path, code.path, of_finding) for code in mark.rests_on]
            verified = []
            for code in mark.verified_code:
                path = code.path or review.unit.path
                verified.append(self._shown_today(code, path, code.path or old_path, of_finding))
            today = replace(mark, rests_on=rests_on, verified_code=verified)
            if finding.locations and finding.locations[0].path in of_finding:
                finding, today = of_finding[finding.locations[0].path].finding(finding, today)
            if today != mark and not finding.source:
                marks[finding.fingerprint] = today
            return finding

        findings = [moved(finding) for finding in review.findings]
        evidence = []
        for result in review.deterministic_evidence or ():
            evidence.append(replace(result, findings=[moved(finding) for finding in result.findings]))
        if evidence:
            review = replace(review, deterministic_evidence=evidence)
        return replace(review, findings=findings, marks=marks)

    def _shown_today(self, code: _ShownCode, path: str, old_path: str, files: _Files) -> _ShownCode:
        """Returns the code in today's layout, or as it is if no new layout hides it. Its file is added to `files`."""
        if not self._is_hidden(code, path):
            return code
        if path not in files and (earlier := earlier_layout_with(self._tree, path, code, old_path)):
            files[path] = self._file(path, earlier)
        passages = files[path].passages(code.passages) if path in files else None
        if passages is None:
            return code
        return replace(code, text_hash=self._tree.hash_of(path) or "", passages=passages)

    def _is_hidden(self, code: Dependency | VerifiedCode, path: str) -> bool:
        """Whether the file is there, and does not have the code as it was written."""
        if self._tree.hash_of(path) in (None, code.text_hash):
            return False
        return bool(missing_from(self._tree.unmasked_text(path), code.passages))
