"""One state of the working tree, arranged for browsing. The next cache reuses all that an edit left alone."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cached_property

from quality_studio.findings.listed import ListedFinding, distinct
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import KINDS, Kind
from quality_studio.server.finding_counts import FindingCounts
from quality_studio.server.outline import Outline
from quality_studio.source.paths import folders_above
from quality_studio.state.affected import affected_between
from quality_studio.state.findings import findings_by_review
from quality_studio.state.sensor_gaps import SensorGap, sensor_gaps
from quality_studio.state.summaries import ReviewSummary, UnitKey
from quality_studio.state.tree_state import Coverage, CoverageCounter, UnitStatus, coverage_of
from quality_studio.state.whereabouts import is_settled, summaries_with_findings
from quality_studio.state.working import WorkingState
from quality_studio.units.hierarchy import PROJECT


class StateCache:
    def __init__(self, state: WorkingState, previous: "StateCache | None" = None) -> None:
        self.state = state
        self.outline: Outline
        if previous and _have_the_same_files(previous.state, state):
            self.outline = previous.outline
        else:
            self.outline = Outline(state.hierarchy)
        self._file_statuses: dict[str, tuple[UnitStatus, ...]] = {}  # in the order of KINDS
        self._aggregate_statuses: dict[UnitKey, UnitStatus] = {}
        self._findings: dict[UnitKey, list[ListedFinding]] = {}
        self._renamed: dict[str, dict[UnitKey, ReviewSummary]] = {}  # by today's path
        self._counters: dict[UnitKey, CoverageCounter] = {}
        self._sensor_gaps: dict[tuple[tuple[Kind, ...], str], list[SensorGap]] = {}
        if previous and previous.state.reviews is state.reviews and previous.state.tree.listed == state.tree.listed:
            self._sensor_gaps = previous._sensor_gaps  # as after a decision, which has no bearing on them
        # A new day may end any waiver, and a guideline mostly affects so many files that a new start is quicker.
        if previous and previous.state.guidelines == state.guidelines and previous.state.triage.day == state.triage.day:
            self._inherit(previous, affected_between(previous.state, state))

    def _inherit(self, previous: "StateCache", affected: set[str]) -> None:
        """Requests may still be filling the earlier cache, so its dictionaries are copied before they are read."""
        self._file_statuses = previous._file_statuses.copy()
        for path in affected:
            self._file_statuses.pop(path, None)
        outdated = affected | folders_above(affected)
        for key, findings in previous._findings.copy().items():
            if key[0].path not in outdated and not self._depends_on_other_files(previous.state, key, findings):
                self._findings[key] = findings
        if self.outline is not previous.outline:
            return
        for key, status in previous._aggregate_statuses.copy().items():
            if key[0].path not in outdated:
                self._aggregate_statuses[key] = status
        for key, counter in previous._counters.copy().items():
            self._counters[key] = deepcopy(counter) if key[0].path in outdated else counter
        for path in affected & self.state.hierarchy.files.keys():
            self._recount(previous, Unit("file", path))

    def _depends_on_other_files(self, previous: WorkingState, key: UnitKey, findings: list[ListedFinding]) -> bool:
        """That is so after a rename, and where code may have moved or another review may have withdrawn a finding."""
        summary = previous.reviews.summaries.get(key)
        if summary is None or summary.moved or len(findings) != len(summary.fingerprints):
            return True
        if not any(finding.from_earlier_version for finding in findings):
            return False
        if previous.reviews is not self.state.reviews or key[0].level != "file":
            return True
        return any(finding.code_gone or finding.path != summary.path for finding in findings)

    def _recount(self, previous: "StateCache", file: Unit) -> None:
        """Exchanges a file's status in the sums above it, so that an edit costs the same in any repository."""
        branch = self.outline.parent(file)
        while branch:
            for kind in KINDS:
                if counter := self._counters.get((branch, kind)):
                    counter.remove(previous.status(file, kind))
                    counter.add(self.status(file, kind))
            branch = self.outline.parent(branch)

    def warm(self) -> None:
        """Does ahead of the first request what every page needs."""
        for branch in self.outline.top():
            for kind in KINDS:
                self.coverage(branch, kind)

    # States

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.level == "file":
            if unit.path not in self._file_statuses:
                self._file_statuses[unit.path] = tuple(self.state.status(unit, one_kind) for one_kind in KINDS)
            return self._file_statuses[unit.path][KINDS.index(kind)]
        if unit.symbol:
            return self.state.status(unit, kind)
        if (unit, kind) not in self._aggregate_statuses:
            self._aggregate_statuses[unit, kind] = self.state.status(unit, kind)
        return self._aggregate_statuses[unit, kind]

    def coverage(self, branch: Unit, kind: Kind) -> Coverage:
        """Returns the coverage of the files below a branch of the outline."""
        if (branch, kind) not in self._counters:
            counter = CoverageCounter()
            for path in self.outline.files_below(branch):
                counter.add(self.status(Unit("file", path), kind))
            self._counters[branch, kind] = counter
        return self._counters[branch, kind].coverage()

    def coverage_within(self, path: str, kind: Kind) -> Coverage:
        """Returns the coverage of a file, or of the files below a folder, whichever modules they belong to."""
        if path == ".":
            return self.coverage(PROJECT, kind)
        if path in self.state.hierarchy.files:
            return self.coverage_of_files([path], kind)
        return self.coverage_of_files(self.outline.files_within(path), kind)

    def coverage_of_files(self, paths: Iterable[str], kind: Kind) -> Coverage:
        return coverage_of(self.status(Unit("file", path), kind) for path in paths)

    def sensor_gaps(self, kinds: tuple[Kind, ...], path: str) -> list[SensorGap]:
        if (kinds, path) not in self._sensor_gaps:
            self._sensor_gaps[kinds, path] = sensor_gaps(self.state, kinds, [path])
        return self._sensor_gaps[kinds, path]

    # Reviews and findings

    def reviews_of(self, unit: Unit) -> dict[UnitKey, ReviewSummary]:
        """Returns the reviews of a unit in every kind, also those that a rename has left at its old path."""
        summaries = {}
        for kind in KINDS:
            summary = self.state.reviews.summaries.get((unit, kind))
            if summary is None:
                summary = self._renamed_into(unit.path).get((unit, kind))
            if summary:
                summaries[unit, kind] = summary
        return summaries

    def _renamed_into(self, path: str) -> dict[UnitKey, ReviewSummary]:
        if path not in self._renamed:
            summaries = {}
            for kind in KINDS:
                for unit, summary in self.state.renames.into_file(path, kind).items():
                    summaries[unit, kind] = summary
            self._renamed[path] = summaries
        return self._renamed[path]

    @cached_property
    def findings(self) -> list[ListedFinding]:
        return self.findings_of(self._summaries_with_findings)

    @cached_property
    def findings_by_key(self) -> dict[str, ListedFinding]:
        return {key_of(finding): finding for finding in self.findings}

    def summary_holding(self, finding: ListedFinding) -> ReviewSummary:
        """Returns the review from which one of `findings` comes."""
        summaries = self._summaries_with_findings
        usual = (Unit(finding.level, finding.path, finding.symbol), finding.kind)
        return next(
            summaries[key] for key in (usual, *summaries) if key in summaries and finding in self._findings[key]
        )

    @cached_property
    def finding_counts(self) -> FindingCounts:
        return FindingCounts(self.findings, self.state.hierarchy, self.outline)

    @cached_property
    def _summaries_with_findings(self) -> dict[UnitKey, ReviewSummary]:
        return summaries_with_findings(self.state, KINDS)

    def findings_of(self, summaries: Mapping[UnitKey, ReviewSummary]) -> list[ListedFinding]:
        with_findings = {key: summary for key, summary in summaries.items() if summary.fingerprints}
        unknown = {key: summary for key, summary in with_findings.items() if key not in self._findings}
        self._findings |= findings_by_review(self.state, unknown)
        findings = []
        for key in with_findings:
            findings += self._findings[key]
        return distinct(findings)

    def findings_in(self, path: str) -> list[ListedFinding]:
        """Returns the findings that point into a file, from reviews at every level."""
        summaries = self._unsettled | self._by_path.get(path, {})
        for unit in self.state.hierarchy.above(path):
            summaries |= self.reviews_of(unit)
        return [finding for finding in self.findings_of(summaries) if finding.path == path]

    @cached_property
    def _by_path(self) -> dict[str, dict[UnitKey, ReviewSummary]]:
        by_path: dict[str, dict[UnitKey, ReviewSummary]] = {}
        for key, summary in self._summaries_with_findings.items():
            by_path.setdefault(key[0].path, {})[key] = summary
        return by_path

    @cached_property
    def _unsettled(self) -> dict[UnitKey, ReviewSummary]:
        """The reviews whose findings may be in any file."""
        summaries = self._summaries_with_findings
        self.state.hierarchy.load_functions({unit.path for unit, _ in summaries if unit.symbol})
        return {key: summary for key, summary in summaries.items() if not is_settled(self.state, key[0], summary)}


def key_of(finding: ListedFinding) -> str:
    """Returns what tells a finding from all others in `StateCache.findings`."""
    return f"{finding.short_id}.{finding.aspect}.{finding.claim or ''}"


def _have_the_same_files(before: WorkingState, after: WorkingState) -> bool:
    return (
        before.tree.listed.keys() == after.tree.listed.keys()
        and before.hierarchy.files.keys() == after.hierarchy.files.keys()
    )
