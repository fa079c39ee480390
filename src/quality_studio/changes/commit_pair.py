"""Two commits side by side: which code changed, and which review became which."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from quality_studio.changes.transitions import Transition
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import LEVELS, Kind
from quality_studio.source.file_info import FileInfo
from quality_studio.source.paths import is_own
from quality_studio.state.commit_edit import (
    TouchedDocuments,
    affected_by_rules,
    resting_on,
    touched_documents,
    touched_paths,
)
from quality_studio.state.committed import CommitState
from quality_studio.state.summaries import ReviewSummary, UnitKey
from quality_studio.system import git_history
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.repository import Repository


@dataclass(frozen=True)
class CommittedReview:
    """A review, with the commit that it was read from."""

    side: CommitState
    summary: ReviewSummary

    @cached_property
    def review(self) -> Review:
        """The whole review, masked."""
        return self.side.reviews_in(self.summary.file)[0]

    @property
    def unmasked(self) -> Review:
        return self.side.sidecars.unmasked_reviews(self.summary.file)[0]


class ReviewPair(NamedTuple):
    """The reviews of a unit before and after. `new` may be `old` itself, left behind by a move."""

    unit: Unit  # under its later name
    kind: Kind
    old: CommittedReview | None
    new: CommittedReview | None


@dataclass
class CommitPair:
    before: CommitState | None  # a root commit has nothing before it
    after: CommitState
    differences: list[Difference]
    old_documents: TouchedDocuments
    new_documents: TouchedDocuments

    @cached_property
    def files(self) -> list[Difference]:
        """The touched files outside `.quality` folders."""
        files = [difference for difference in self.differences if not difference.is_own]
        return sorted(files, key=lambda difference: difference.path)

    @cached_property
    def _new_paths(self) -> dict[str, str]:
        new_paths = {}
        # A review that is carried over later than its file was moved tells where it came from.
        for review in self.new_documents.reviews.values():
            old_path = review.reading.renamed_from if review.reading else None
            if old_path and not self.after.tree.git.entry(old_path):
                new_paths[old_path] = review.unit.path
        for old, new in self.files:
            if old and new and old.path != new.path:
                new_paths[old.path] = new.path
        return new_paths

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        return {new.path: old.path for old, new in self.files if old and new}

    def old_path(self, path: str) -> str:
        return self._old_paths.get(path, path)

    def new_path(self, path: str) -> str:
        return self._new_paths.get(path, path)

    def info_before(self, path: str) -> FileInfo | None:
        """Returns what the file with this later name was before the change."""
        if self.before is None:
            return None
        return self.before.tree.listed.get(self.old_path(path))

    def text_changed(self, difference: Difference) -> bool:
        old, new = difference
        if old is None or new is None or self.before is None or old.entry.is_file != new.entry.is_file:
            return True
        if old.entry.id == new.entry.id:
            return False
        old_hash = self.before.tree.listed[old.path].content_hash
        return old_hash is None or old_hash != self.after.tree.listed[new.path].content_hash

    @cached_property
    def changed_code(self) -> set[str]:
        """The files with new text, and those that a move made source."""
        paths = set()
        for difference in self.files:
            path = difference.path
            became_source = is_source(self.after.tree.listed.get(path)) and not is_source(self.info_before(path))
            if became_source or self.text_changed(difference):
                paths.add(path)
        return paths

    @cached_property
    def pairs(self) -> list[ReviewPair]:
        new = {key: review for key, review in _reviews_of(self.after).items() if self.after.has(key[0])}
        old: dict[UnitKey, CommittedReview] = {}
        for (old_unit, kind), review in _reviews_of(self.before).items():
            unit = old_unit
            if not unit.is_aggregate:
                unit = Unit(unit.level, self.new_path(unit.path), unit.symbol)
            remains = self.after.has(unit)
            if not review.side.has(old_unit) and (not remains or (unit, kind) in old):
                continue
            old[unit, kind] = review
            if remains:
                has_no_review = self.after.reviews.find(unit, kind) is None
            else:
                has_no_review = unit.is_aggregate
            if has_no_review and self._is_kept(review):
                new[unit, kind] = review
        pairs = []
        for unit, kind in sorted({*old, *new}, key=_unit_order):
            pairs.append(ReviewPair(unit=unit, kind=kind, old=old.get((unit, kind)), new=new.get((unit, kind))))
        return pairs

    @cached_property
    def _new_sidecar_blobs(self) -> set[str]:
        return {entry.id for entry in self.new_documents.sidecars.values()}

    def _is_kept(self, review: CommittedReview) -> bool:
        """Whether the later commit has the sidecar as it was, in its place or moved along with a folder."""
        touched = self.old_documents.sidecars.get(review.summary.file)
        return touched is None or touched.id in self._new_sidecar_blobs


def is_source(info: FileInfo | None) -> bool:
    return info is not None and info.category is None


def _unit_order(key: UnitKey) -> tuple[str, int, str]:
    unit, kind = key
    return unit.name, LEVELS.index(unit.level), kind


def _reviews_of(side: CommitState | None) -> dict[UnitKey, CommittedReview]:
    """Returns the reviews that speak for their units: a broken sidecar hides a copy elsewhere."""
    if side is None:
        return {}
    reviews = {}
    for (unit, kind), summary in side.reviews.summaries.items():
        if side.reviews.find(unit, kind) is summary:
            reviews[unit, kind] = CommittedReview(side, summary)
    return reviews


@contextmanager
def open_commits(repository: Repository, transition: Transition) -> Iterator[CommitPair]:
    """Reads as much of the two commits of a change as it can affect."""
    base = transition.base
    result = transition.result.id
    differences = git_history.differences(repository.root, base, result)
    with GitObjects(repository.root) as objects:
        old, new = touched_documents(objects, differences)
    paths = {*touched_paths(differences), *old.paths(), *new.paths()}
    with ExitStack() as stack:
        before = None
        after = stack.enter_context(CommitState(repository, result, paths, new.reviews))
        if base:
            before = stack.enter_context(CommitState(repository, base, paths, old.reviews))
            decided = {decision.fingerprint for decision in (*old.decisions.values(), *new.decisions.values())}
            reached = affected_by_rules(before, after, differences, decided)
            reached |= resting_on(after.tree, {path for path in touched_paths(differences) if not is_own(path)})
            if further := reached - paths:
                before = stack.enter_context(CommitState(repository, base, paths | further, old.reviews))
                after = stack.enter_context(CommitState(repository, result, paths | further, new.reviews))
        yield CommitPair(before=before, after=after, differences=differences, old_documents=old, new_documents=new)
