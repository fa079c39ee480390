"""What was fixed and what is new since the pinned baseline."""

from collections import Counter
from contextlib import suppress
from functools import cached_property, partial

from quality_studio.errors import QualityError
from quality_studio.findings.comparison import FindingChange, UnitFindings, compare_findings
from quality_studio.findings.listed import ListedFinding, distinct, masked, without_quote
from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.words import Kind
from quality_studio.reports.overview import MissingBaseline, SinceBaseline
from quality_studio.reports.report import Selection
from quality_studio.runs.comparison import Baseline, load_baseline
from quality_studio.source.secrets import mask
from quality_studio.state.findings import current_findings
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.system import git, git_history
from quality_studio.system.partial_clone import promisor_of


def since_baseline(
    state: WorkingState, kind: Kind, selection: Selection, selected: list[ListedFinding]
) -> SinceBaseline | MissingBaseline:
    """Compares today's findings with the baseline's. `selected` are those of the report, whether they count or not."""
    try:
        baseline = load_baseline(state.repository, kind)
    except QualityError as error:
        return MissingBaseline(kind, mask(error.cause))
    if baseline is None:
        return MissingBaseline(kind, None)

    selected = [finding for finding in selected if finding.kind == kind]
    today = selected
    if selection.paths or selection.level:  # a finding that has left the selection has not ended
        today = current_findings(state, [kind])
    comparison = _BaselineComparison(state, kind, baseline, today)
    selected_fingerprints = {finding.fingerprint for finding in selected}
    changes = []
    for change in comparison.changes():
        if change.fate in ("new", "kept"):
            is_selected = change.finding.fingerprint in selected_fingerprints
        else:
            is_at_level = selection.level in (None, change.finding.level)
            is_selected = is_at_level and selects(selection.paths, change.finding.path)
        if is_selected:
            changes.append(change)
    return comparison.sum_up(changes)


class _BaselineComparison:
    def __init__(self, state: WorkingState, kind: Kind, baseline: Baseline, today: list[ListedFinding]) -> None:
        self._state = state
        self._kind = kind
        self._baseline = baseline
        self._standing = []
        self._deleted = set()
        for finding in today:
            if finding.code_gone:
                self._deleted.add(finding.fingerprint)
            else:
                self._standing.append(finding)
        self._reviews = []
        for summary in state.reviews.summaries.values():
            if summary.kind == kind:
                self._reviews.append(summary)

    def changes(self) -> list[FindingChange]:
        # Findings move between units, so what stands and what has ended is given for the project as a whole.
        ended: set[str] = set()
        for summary in self._reviews:
            for ending in summary.ended or ():
                ended.add(ending.id)
        whole = UnitFindings(
            unit=Unit("project", "."),
            kind=self._kind,
            before=[],
            after=self._standing,
            is_reviewed=False,
            checked_by=(),
            ended=ended,
        )
        earlier = {}
        files_with_functions = set()
        for unit, before in self._baseline.findings.items():
            if before:
                earlier[unit] = before
            if before and unit.symbol:
                files_with_functions.add(self._path_today(unit.path))
        self._state.hierarchy.load_functions(files_with_functions)
        units = [whole]
        for unit, before in earlier.items():
            units.append(self._unit_findings(unit, before))
        return compare_findings(units)

    def _unit_findings(self, unit: Unit, before: list[ListedFinding]) -> UnitFindings:
        state = self._state
        unit = Unit(unit.level, self._path_today(unit.path), unit.symbol)
        summary = state.reviews.find(unit, self._kind)
        is_reviewed = False
        checked_by = []
        ended = None
        if isinstance(summary, ReviewSummary) and state.has(unit) and state.covers(unit, summary):
            is_reviewed = True
            checked_by = summary.checked_by
            if summary.ended is not None:
                ended = [ending.id for ending in summary.ended]
        return UnitFindings(
            unit=unit,
            kind=self._kind,
            before=before,
            after=[],
            is_reviewed=is_reviewed,
            checked_by=checked_by,
            ended=ended,
            is_code_gone=partial(self._is_code_gone, unit),
        )

    def _is_code_gone(self, unit: Unit, finding: ListedFinding) -> bool:
        if finding.fingerprint in self._deleted or self._is_deleted(self._path_today(finding.path)):
            return True
        hierarchy = self._state.hierarchy
        is_readable = unit.path in hierarchy.files and hierarchy.files[unit.path].content_hash is not None
        return unit.symbol is not None and is_readable and unit not in hierarchy

    def _is_deleted(self, path: str) -> bool:
        tree = self._state.tree
        return path != "." and tree.is_gone(path) and not tree.has_files_below(path)

    def _path_today(self, path: str) -> str:
        if self._is_deleted(path):
            return self._renames.get(path, path)
        return path

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Today's paths by those of the baseline, as far as git and the reviews that were left behind know them."""
        renames = {}
        for difference in self._differences():
            if difference.old and difference.new:
                renames[difference.old.path] = difference.new.path
        for unit, summary in self._state.renames.of_kind(self._kind).items():
            renames[summary.path] = unit.path
        return renames

    def _differences(self) -> list[git_history.Difference]:
        """Returns what was committed since the baseline, if this clone can tell without a download."""
        root = self._state.repository.root
        if self._baseline.commit and not promisor_of(root):
            with suppress(QualityError):
                return git_history.differences(root, git.require_commit(root, self._baseline.commit), "HEAD")
        return []

    def sum_up(self, changes: list[FindingChange]) -> SinceBaseline:
        fixed = []
        unaccounted = set()
        new = []
        counts: Counter[str] = Counter()
        for change in changes:
            finding = change.finding
            if change.before:
                if change.before.counts != finding.counts:
                    counts["reopened" if finding.counts else "dismissed"] += 1
            elif not finding.counts:
                continue
            elif change.fate == "resolved":
                fixed.append(finding)
            elif change.fate != "new":
                unaccounted.add(finding.fingerprint)
            elif self._was_in_baseline(finding):
                new.append(finding.fingerprint)
            elif self._is_older_than_baseline(finding):
                counts["older outside"] += 1
            else:
                new.append(finding.fingerprint)
                counts["new outside"] += 1
        return SinceBaseline(
            kind=self._kind,
            run_id=self._baseline.run_id,
            ended_at=self._baseline.ended_at,
            fixed=[masked(without_quote(finding), mask) for finding in distinct(fixed)],
            new=new,
            new_outside_baseline=counts["new outside"],
            older_outside_baseline=counts["older outside"],
            reopened=counts["reopened"],
            dismissed=counts["dismissed"],
            unaccounted=len(unaccounted),
        )

    @cached_property
    def _holders(self) -> dict[str, list[ReviewSummary]]:
        by_fingerprint: dict[str, list[ReviewSummary]] = {}
        for summary in self._reviews:
            for fingerprint in summary.fingerprints:
                by_fingerprint.setdefault(fingerprint, []).append(summary)
        return by_fingerprint

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        return {new_path: old_path for old_path, new_path in self._renames.items()}

    def _was_in_baseline(self, finding: ListedFinding) -> bool:
        """Whether the baseline has a review of a unit that holds the finding today."""
        units = self._baseline.findings
        for summary in self._holders.get(finding.fingerprint, ()):
            if summary.unit in units:
                return True
            if Unit(summary.level, self._old_paths.get(summary.path, summary.path), summary.symbol) in units:
                return True
        return False

    def _is_older_than_baseline(self, finding: ListedFinding) -> bool:
        ended_at = self._baseline.ended_at
        if finding.first_seen and finding.first_seen < ended_at[:10]:
            return True
        return any(summary.reviewed_at <= ended_at for summary in self._holders.get(finding.fingerprint, ()))
