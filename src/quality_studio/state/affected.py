"""Which units an edit can affect. The server, the trend and `diff` look again at those alone."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from quality_studio.guidelines.guideline import Guideline
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.tree_state import TreeState

K = TypeVar("K")


@dataclass(frozen=True, kw_only=True)
class Edit:
    """All that differs between two trees and can bear on a state, a score or a finding."""

    files: Collection[str] = ()  # their text or their scope changed, or they came or went
    reviewed_paths: Collection[str] = ()  # of the units whose sidecar changed
    decided: Collection[str] = ()  # the fingerprints whose decision changed
    guidelines: Collection[Guideline] = ()  # in their earlier and in their later form


class ReviewLookup(Protocol):
    """Finds reviews by what they depend on. Each method returns the paths of their units, and may name too many."""

    def holding(self, fingerprints: Collection[str]) -> Iterable[str]: ...

    def covering(self, files: Collection[str]) -> Iterable[str]:
        """Finds the reviews of other files that depend on one of these, as a refutation may."""

    def all_paths(self) -> Iterable[str]: ...


def affected_paths(edit: Edit, lookup: ReviewLookup) -> set[str]:
    """Returns the paths of the units that may be otherwise after the edit. So may the aggregates above them."""
    paths = {*edit.files, *edit.reviewed_paths, *lookup.covering(edit.files)}
    if edit.decided:
        paths.update(lookup.holding(edit.decided))
    if edit.guidelines:
        for path in lookup.all_paths():
            if any(not guideline.paths or guideline.matches(path) for guideline in edit.guidelines):
                paths.add(path)
    return paths


def changed_guidelines(before: Iterable[Guideline], after: Iterable[Guideline]) -> set[Guideline]:
    return set(before) ^ set(after)


class Dependents:
    """A `ReviewLookup` over the reviews that are added to it. It never forgets one."""

    def __init__(self) -> None:
        self._paths: set[str] = set()
        self._by_fingerprint: dict[str, set[str]] = {}
        self._by_file: dict[str, set[str]] = {}

    def add(self, summary: ReviewSummary) -> None:
        self._paths.add(summary.path)
        for fingerprint in summary.fingerprints:
            self._by_fingerprint.setdefault(fingerprint, set()).add(summary.path)
        for path in summary.other_files:
            self._by_file.setdefault(path, set()).add(summary.path)

    def holding(self, fingerprints: Collection[str]) -> set[str]:
        return _union(self._by_fingerprint, fingerprints)

    def covering(self, files: Collection[str]) -> set[str]:
        return _union(self._by_file, files)

    def all_paths(self) -> set[str]:
        return self._paths


def _union(sets: Mapping[str, set[str]], keys: Iterable[str]) -> set[str]:
    union: set[str] = set()
    for key in keys:
        union.update(sets.get(key, ()))
    return union


def affected_between(before: TreeState, after: TreeState) -> set[str]:
    """Returns the affected paths between two states of a whole tree."""
    if before.reviews.broken != after.reviews.broken:  # a broken sidecar does not say which unit it is on
        return {*before.tree.listed, *after.tree.listed}
    edit = Edit(
        files=_differing_keys(before.tree.listed, after.tree.listed),
        reviewed_paths={unit.path for unit, _ in _differing_keys(before.reviews.summaries, after.reviews.summaries)},
        decided=after.triage.differences_from(before.triage),
        guidelines=changed_guidelines(before.guidelines, after.guidelines),
    )
    dependents = Dependents()
    for summary in after.reviews.summaries.values():
        # Most edits need no more, and there may be many reviews.
        may_have_findings = summary.findings or summary.sensors or summary.moved
        if summary.inputs or edit.guidelines or (may_have_findings and (edit.decided or summary.other_files)):
            dependents.add(summary)
    return affected_paths(edit, dependents)


def _differing_keys(before: Mapping[K, object], after: Mapping[K, object]) -> set[K]:
    if before is after:
        return set()
    keys = before.keys() - after.keys()
    for key, value in after.items():
        earlier = before.get(key)
        if earlier is not value and earlier != value:
            keys.add(key)
    return keys
