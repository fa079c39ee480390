"""Whether a new finding came with a change, or was there before it.

A review may be committed later than its code. So for a file that the change left alone, the question is asked of the
edits that its review is the first to see.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from quality_studio.changes.commit_pair import CommitPair, CommittedReview, ReviewPair, is_source
from quality_studio.changes.edits import Edits
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind, Level
from quality_studio.system import git_history
from quality_studio.units.source_file import SourceFile

Origin = Literal["change", "older", "unknown"]  # `unknown` if a shallow clone lacks the history that would tell


class Origins:
    def __init__(self, change: CommitPair, unasked: Collection[str] = ()) -> None:
        """`unasked` are files whose reviewer was not shown this change, and so could not say what was there before."""
        self._unasked = unasked
        self._change = change
        self._tree = change.after.tree
        self._root = change.after.tree.repository.root
        self._own_edits = Edits(self._tree, change.differences)
        self._edits_by_commit: dict[str, Edits] = {}
        self._first_sweeps: dict[tuple[Level, Kind], str | None] = {}

    def of(self, pair: ReviewPair, finding: ListedFinding) -> Origin:
        """Returns the origin of a new finding, which is given at its place in the later commit."""
        if self._change.before is None:
            return "change"
        if self._is_changed(pair.unit, finding.path):
            return self._in_changed_code(pair, finding)
        if pair.old is None:
            return self._in_first_review(pair, finding)
        if self.comes_from_drift(pair, finding):
            return "older"
        if pair.unit.is_aggregate:
            return self._in_aggregate_review(pair.old, finding)
        if not finding.was_there_before:
            return "change"  # an edit to one file can break another
        if _catches_up(pair):
            return _by_reviewer(finding, self._edits_since_review(pair.old))
        return "older"

    def _in_changed_code(self, pair: ReviewPair, finding: ListedFinding) -> Origin:
        if finding.sensor and finding.line and not _was_scanned(pair, finding.sensor):
            finding = replace(finding, was_there_before=True)  # only its lines can tell
        elif pair.unit.path in self._unasked:
            return self._by_age(finding, self._own_edits)
        return _by_reviewer(finding, self._own_edits)

    def comes_from_drift(self, pair: ReviewPair, finding: ListedFinding) -> bool:
        """Whether untouched code was read again under other guidelines, and the finding rests on no edited file."""
        if pair.old is None or pair.new is None or _catches_up(pair) or finding.sensor:
            return False
        if _guidelines_of(pair.old) == _guidelines_of(pair.new):
            return False
        return set(finding.rests_on).isdisjoint(self._edited_source)

    def edits_its_definition(self, finding: ListedFinding) -> bool:
        return self._by_age(finding, self._own_edits) == "change"

    @cached_property
    def _edited_source(self) -> list[str]:
        change = self._change
        paths = []
        for path in change.changed_code:
            if is_source(self._tree.listed.get(path)) or is_source(change.info_before(path)):
                paths.append(path)
        return paths

    def _is_changed(self, unit: Unit, path: str) -> bool:
        """Whether the change touched the code of a unit. For an aggregate, that is the file of the finding."""
        change = self._change
        if unit.is_aggregate:
            return any(layout.is_within(changed, path) for changed in change.changed_code)
        if unit.path not in change.changed_code:
            return False
        if not unit.symbol or not change.before:
            return True
        old = change.before.hierarchy.functions(change.old_path(unit.path)).get(unit.symbol)
        new = change.after.hierarchy.function(unit)
        return old is None or new is None or old.content_hash != new.content_hash

    def _in_aggregate_review(self, old: CommittedReview, finding: ListedFinding) -> Origin:
        has_edited_member = any(layout.is_within(path, old.summary.path) for path in self._edited_source)
        if has_edited_member and not finding.was_there_before:
            return "change"
        return self._by_age(finding, self._edits_since_review(old))

    def _in_first_review(self, pair: ReviewPair, finding: ListedFinding) -> Origin:
        """Code is older if it is as it was when the repository got its first review of this level and kind."""
        first_sweep = self._first_sweep(pair.unit.level, pair.kind)
        if first_sweep is None:
            return "older"
        origin = self._by_age(finding, self._edits_since(first_sweep))
        if origin == "older" and first_sweep in self._cut_off_commits:
            return "unknown"
        return origin

    def _by_age(self, finding: ListedFinding, edits: Edits) -> Origin:
        """With no reviewer to ask, any edit to the definition around a finding may have caused it."""
        if not edits.touches(finding.path, None):
            return "older"
        if edits.adds(finding.path) or edits.touches(finding.path, self._definition_around(finding)):
            return "change"
        return "older"

    def _definition_around(self, finding: ListedFinding) -> range | None:
        text = self._tree.unmasked_text(finding.path)
        if text is None or finding.line is None:
            return None
        definitions = SourceFile(finding.path, text).enclosing(finding.line)
        if not definitions:
            return None
        innermost = definitions[-1]
        return range(innermost.line, max(innermost.end_line, finding.end_line or 0) + 1)

    def _first_sweep(self, level: Level, kind: Kind) -> str | None:
        assert self._change.before
        if (level, kind) not in self._first_sweeps:
            base = self._change.before.commit
            self._first_sweeps[level, kind] = git_history.first_with_reviews(self._root, base, level, kind)
        return self._first_sweeps[level, kind]

    @cached_property
    def _cut_off_commits(self) -> set[str]:
        return git_history.shallow_ends(self._root, self._change.after.commit)

    def _edits_since_review(self, review: CommittedReview) -> Edits:
        commit = git_history.last_change(self._root, review.side.commit, review.summary.file)
        return self._edits_since(commit or review.side.commit)

    def _edits_since(self, commit: str) -> Edits:
        if commit not in self._edits_by_commit:
            differences = git_history.differences(self._root, commit, self._change.after.commit)
            self._edits_by_commit[commit] = Edits(self._tree, differences)
        return self._edits_by_commit[commit]


def _was_scanned(pair: ReviewPair, sensor: str) -> bool:
    """Whether the earlier review has what the sensor said of the text before the change."""
    if pair.old is None or sensor in pair.old.summary.unavailable:
        return False
    summary = pair.old.summary
    return summary.unit.is_aggregate or (
        pair.old.side.has(summary.unit) and pair.old.side.covers(summary.unit, summary)
    )


def _guidelines_of(review: CommittedReview) -> set[tuple[str, str]]:
    return {(standard.id, standard.content_hash) for standard in review.unmasked.review_inputs.standards}


def _catches_up(pair: ReviewPair) -> bool:
    """Whether the later review is of another text than the earlier one."""
    if pair.old is None or pair.new is None:
        return False
    return pair.old.summary.own_hash != pair.new.summary.own_hash


def _by_reviewer(finding: ListedFinding, edits: Edits) -> Origin:
    """A reviewer who says that a finding was there before is believed only of lines that were left alone, or moved."""
    if not finding.was_there_before:
        return "change"
    if finding.line is None:
        return "change" if edits.adds(finding.path) else "older"
    lines = range(finding.line, (finding.end_line or finding.line) + 1)
    if edits.touches(finding.path, lines) and not edits.only_moves(finding.path, lines):
        return "change"
    return "older"
