"""One survey, arranged for browsing. The next board reuses all that an edit left alone."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import TypeVar

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import KINDS, Kind
from quality_studio.server.outline import Outline
from quality_studio.source.paths import folders_above
from quality_studio.state.findings import distinct, findings_by_statement, findings_of_renamed
from quality_studio.state.tree_state import Coverage, CoverageCounter, UnitStatus, coverage_of
from quality_studio.state.working import WorkingState
from quality_studio.units.hierarchy import PROJECT

Key = tuple[Unit, Kind]
K = TypeVar("K")


class StateCache:
    def __init__(self, state: WorkingState, previous: "StateCache | None" = None) -> None:
        self.state = state
        self.outline: Outline = (
            previous.outline if previous and _same_shape(previous.state, state) else Outline(state.hierarchy)
        )
        self._statuses: dict[str, tuple[UnitStatus, ...]] = {}
        self._aggregates: dict[Key, UnitStatus] = {}
        self._findings: dict[Key, list[ListedFinding]] = {}
        self._tallies: dict[Key, CoverageCounter] = {}
        if previous and previous.state.guidelines == state.guidelines and previous.state.triage.day == state.triage.day:
            self._inherit(previous, _touched(previous.state, state))

    def _inherit(self, previous: "StateCache", touched: set[str]) -> None:
        """Requests may still be filling the earlier board, so its dictionaries are copied before they are read."""
        self._statuses = previous._statuses.copy()
        for path in touched:
            self._statuses.pop(path, None)
        above = touched | folders_above(touched)

        def holds(key: Key) -> bool:
            return key[0].path not in above

        self._findings = {key: found for key, found in previous._findings.copy().items() if holds(key)}
        if self.outline is previous.outline:
            self._aggregates = {key: found for key, found in previous._aggregates.copy().items() if holds(key)}
            self._tallies = {key: old if holds(key) else deepcopy(old) for key, old in previous._tallies.copy().items()}
            for path in touched & self.state.hierarchy.files.keys():
                self._recount(previous, Unit("file", path))

    def _recount(self, previous: "StateCache", file: Unit) -> None:
        """Exchanges a file's status in the sums above it, so that an edit costs the same in any repository."""
        branch = file
        while parent := self.outline.parent(branch):
            branch = parent
            for kind in KINDS:
                if tally := self._tallies.get((branch, kind)):
                    tally.add(previous.status(file, kind), -1)
                    tally.add(self.status(file, kind))

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.level == "file":
            if unit.path not in self._statuses:
                self._statuses[unit.path] = tuple(self.state.status(unit, each) for each in KINDS)
            return self._statuses[unit.path][KINDS.index(kind)]
        if unit.symbol:
            return self.state.status(unit, kind)
        if (unit, kind) not in self._aggregates:
            self._aggregates[unit, kind] = self.state.status(unit, kind)
        return self._aggregates[unit, kind]

    def coverage(self, branch: Unit, kind: Kind) -> Coverage:
        """Of the files below a branch of the outline."""
        if (branch, kind) not in self._tallies:
            tally = CoverageCounter()
            for path in self.outline.files_below(branch):
                tally.add(self.status(Unit("file", path), kind))
            self._tallies[branch, kind] = tally
        return self._tallies[branch, kind].coverage()

    def coverage_within(self, path: str, kind: Kind) -> Coverage:
        """Of a file, or of the files below a folder, whichever modules they belong to."""
        if path == ".":
            return self.coverage(PROJECT, kind)
        paths = [path] if path in self.state.hierarchy.files else self.outline.files_within(path)
        return coverage_of(self.status(Unit("file", each), kind) for each in paths)

    def findings_of(self, keys: Iterable[Key]) -> list[ListedFinding]:
        summaries = self.state.index.summaries
        keys = [key for key in keys if key in summaries and summaries[key][1].fingerprints]
        self._findings |= findings_by_statement(
            self.state, [summaries[key][1] for key in keys if key not in self._findings]
        )
        return distinct(item for key in keys for item in self._findings[key])

    @cached_property
    def findings(self) -> list[ListedFinding]:
        return distinct([*self.findings_of(self.state.index.summaries), *findings_of_renamed(self.state, KINDS)])

    def findings_in(self, path: str) -> list[ListedFinding]:
        """Those that point into a file, from statements at every level."""
        units = [Unit("file", path), *self.state.hierarchy.above(path)]
        keys = [(unit, kind) for unit in units for kind in KINDS] + self._function_statements.get(path, [])
        return [item for item in self.findings_of(keys) if item.path == path]

    @cached_property
    def _function_statements(self) -> dict[str, list[Key]]:
        found: dict[str, list[Key]] = {}
        for key in self.state.index.summaries:
            if key[0].symbol:
                found.setdefault(key[0].path, []).append(key)
        return found

    def warm(self) -> None:
        """Does ahead of the first request what every page needs."""
        for branch in self.outline.top():
            for kind in KINDS:
                self.coverage(branch, kind)


def _same_shape(before: WorkingState, after: WorkingState) -> bool:
    return (
        before.tree.listed.keys() == after.tree.listed.keys()
        and before.hierarchy.files.keys() == after.hierarchy.files.keys()
    )


def _touched(before: WorkingState, after: WorkingState) -> set[str]:
    """The paths of the units whose text, statement or triage differs."""
    paths = set(_differing(before.tree.listed, after.tree.listed))
    paths.update(unit.path for unit, _ in _differing(before.index.summaries, after.index.summaries))
    if before.index.broken != after.index.broken:
        return {*before.tree.listed, *after.tree.listed}
    if judged := set(_differing(before.triage.decisions, after.triage.decisions)):
        paths.update(
            summary.path for _, summary in after.index.summaries.values() if not judged.isdisjoint(summary.fingerprints)
        )
    # Another tool's statement may cover further files.
    paths.update(
        summary.path
        for _, summary in after.index.summaries.values()
        if len(summary.covered) > 1 and summary.level == "file"
    )
    return paths


def _differing(before: Mapping[K, object], after: Mapping[K, object]) -> Iterator[K]:
    if before is not after:
        yield from (key for key, value in after.items() if (old := before.get(key)) is not value and old != value)
        yield from before.keys() - after.keys()
