"""Two commits side by side: which code changed, and which statement became which."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from quality_studio.changes import reach
from quality_studio.changes.transitions import Transition
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import LEVELS, Kind
from quality_studio.source.file_info import FileInfo
from quality_studio.state.committed import CommitState
from quality_studio.state.summaries import ReviewSummary, summary_of
from quality_studio.system import git_history
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.repository import Repository


class Held(NamedTuple):
    file: str
    summary: ReviewSummary
    review: Review


class Pair(NamedTuple):
    """What spoke for a unit before and after. `new` may be `old` itself, left behind by a move."""

    unit: Unit  # under its later name
    kind: Kind
    old: Held | None
    new: Held | None


@dataclass
class CommitPair:
    repository: Repository
    before: CommitState | None  # a root commit has nothing before it
    after: CommitState
    differences: list[Difference]
    old: reach.Written
    new: reach.Written

    @cached_property
    def files(self) -> list[Difference]:
        return sorted((item for item in self.differences if not item.is_own), key=lambda item: item.path)

    @cached_property
    def renames(self) -> dict[str, str]:
        """Old path to new. A statement that is carried later than its file was moved tells where it came from."""
        carried = ((found.reading.renamed_from, found) for found in self.new.reviews.values() if found.reading)
        late = {old: found.unit.path for old, found in carried if old and not self.after.tree.entry(old)}
        return late | {old.path: new.path for old, new in self.files if old and new and old.path != new.path}

    @cached_property
    def _former(self) -> dict[str, str]:
        return {new.path: old.path for old, new in self.files if old and new}

    def former(self, path: str) -> str:
        return self._former.get(path, path)

    def later(self, path: str) -> str:
        return self.renames.get(path, path)

    def source_before(self, path: str) -> FileInfo | None:
        """`path` is the file's later name."""
        return self.before.listed.get(self.former(path)) if self.before else None

    def text_changed(self, item: Difference) -> bool:
        if not (item.old and item.new and self.before) or item.old.entry.is_file != item.new.entry.is_file:
            return True
        if item.old.entry.id == item.new.entry.id:
            return False
        earlier = self.before.listed[item.old.path].content_hash
        return earlier is None or earlier != self.after.listed[item.new.path].content_hash

    @cached_property
    def changed_code(self) -> set[str]:
        """The files with new text, and those that a move made source."""
        return {
            item.path
            for item in self.files
            if self.text_changed(item)
            or (is_source(self.after.listed.get(item.path)) and not is_source(self.source_before(item.path)))
        }

    @cached_property
    def pairs(self) -> list[Pair]:
        new = {key: held for key, held in _held(self.after) if exists(self.after, key[0])}
        old: dict[tuple[Unit, Kind], Held] = {}
        for (unit, kind), held in _held(self.before) if self.before else ():
            later = unit if unit.is_aggregate else Unit(unit.level, self.later(unit.path), unit.symbol)
            was, remains = self.before is not None and exists(self.before, unit), exists(self.after, later)
            if was or (remains and (later, kind) not in old):
                old[later, kind] = held
                unspoken = not self.after.index.find(later, kind) if remains else unit.is_aggregate
                if unspoken and self._is_kept(held):
                    new[later, kind] = held
        keys = sorted({*old, *new}, key=lambda key: (key[0].name, LEVELS.index(key[0].level), key[1]))
        return [Pair(*key, old.get(key), new.get(key)) for key in keys]

    @cached_property
    def _new_blobs(self) -> set[str]:
        return {entry.id for entry in self.new.sidecars.values()}

    def _is_kept(self, held: Held) -> bool:
        """Whether the later commit has the sidecar as it was, in its place or moved along with a folder."""
        return held.file not in self.old.sidecars or self.old.sidecars[held.file].id in self._new_blobs


def is_source(source: FileInfo | None) -> bool:
    return source is not None and source.category is None


def exists(side: CommitState, unit: Unit) -> bool:
    """Another tool may have reviewed a file that is data to us."""
    if unit.is_aggregate:
        return bool(side.tree.names_in(unit.path))
    source = side.listed.get(unit.path) if unit.level == "file" else None
    return unit in side.hierarchy or (source is not None and source.category in ("lock", "data"))


def _held(side: CommitState) -> Iterator[tuple[tuple[Unit, Kind], Held]]:
    for key, (file, summary) in side.index.summaries.items():
        if side.index.find(*key) == (file, summary):
            yield key, Held(file, summary, side.reviews[file])


@contextmanager
def compare(repository: Repository, transition: Transition) -> Iterator[CommitPair]:
    base, result = transition.base, transition.result.id
    differences = git_history.differences(repository.root, base, result)
    with GitObjects(repository.root) as objects:
        old = reach.Written(objects, dict(item.old for item in differences if item.old))
        new = reach.Written(objects, dict(item.new for item in differences if item.new))
    paths = {*(version.path for item in differences for version in item.versions), *old.paths(), *new.paths()}
    with ExitStack() as stack:

        def side(commit: str, written: reach.Written) -> CommitState:
            return _with_strays(stack.enter_context(CommitState(repository, commit, paths, written.reviews)), written)

        before, after = side(base, old) if base else None, side(result, new)
        if before:
            decided = {decision.fingerprint for written in (old, new) for decision in written.decisions.values()}
            elsewhere = decided - _fingerprints(before) - _fingerprints(after)
            more = {*reach.under_changed_rules(before, after, differences), *reach.paths_holding(after, [*elsewhere])}
            if more - paths:
                paths |= more
                before, after = side(before.commit, old), side(result, new)
        yield CommitPair(repository, before, after, differences, old, new)


def _fingerprints(side: CommitState) -> set[str]:
    return {fingerprint for _, summary in side.index.summaries.values() for fingerprint in summary.fingerprints}


def _with_strays(side: CommitState, written: reach.Written) -> CommitState:
    """Adds the touched sidecars that are not where their unit would look: those of moved folders, for one."""
    strays = {file: found for file, found in written.reviews.items() if not side.index.find(found.subject, found.kind)}
    for file, found in strays.items():
        side.index.summaries[found.subject, found.kind] = file, summary_of(file, found)
    if strays:
        side.reviews |= strays
        side.triage = side.triage_of(_fingerprints(side))
    return side
