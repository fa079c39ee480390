"""The working tree under the scope, guidelines and reviews of the base, so that a change cannot excuse itself."""

from collections.abc import Collection
from copy import copy
from functools import cached_property

from quality_studio.changes.check.change import Change
from quality_studio.findings.triage import Triage
from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.source.file_info import FileInfo
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.committed import CommitState
from quality_studio.state.decisions import is_decision_file, load_triage, prevailing_decisions, read_committed_decisions
from quality_studio.state.renames import Renames
from quality_studio.state.sidecars import WorkingSidecars
from quality_studio.state.tree_state import TreeState
from quality_studio.state.working import WorkingState
from quality_studio.system.git_objects import GitTree
from quality_studio.units.hierarchy import Hierarchy


class _BaseSidecars(WorkingSidecars):
    def __init__(self, base: CommitState) -> None:
        super().__init__(base.repository)
        self.index = base.reviews
        self._of_base = base.sidecars

    def unmasked_reviews(self, file: str) -> list[Review]:
        return self._of_base.unmasked_reviews(file)


class CheckState(WorkingState):
    """It has the reviews of the files that `base` was opened for, and no others. Decisions are today's."""

    def __init__(self, tree: WorkingTree, base: CommitState, change: Change) -> None:
        self._changed = change.paths
        self.excluded_by_change: dict[str, FileInfo] = {}  # changed files that the base's scope would have reviewed
        if layout.SCOPE in change.paths or tree.is_ignored(layout.SCOPE):
            tree = self._in_both_scopes(tree, base, change)
        TreeState.__init__(self, Hierarchy(tree), _BaseSidecars(base), base.guidelines, _triage(base, change))

    def _in_both_scopes(self, tree: WorkingTree, base: CommitState, change: Change) -> WorkingTree:
        """Nothing is sent that either scope excludes, but for source of the base that the branch edits and excludes.

        An exclusion that is not committed is the user's own word, and always holds.
        """
        is_committed = layout.SCOPE in change.committed and layout.SCOPE not in change.uncommitted
        listed = dict(tree.listed)
        for path, by_base in tree.classified_by(base.tree.scope).items():
            own = tree.listed[path]
            if own.category is None:
                listed[path] = by_base
            elif by_base.category is None and path in change.paths:
                self.excluded_by_change[path] = own
                if is_committed and base.hierarchy.is_reviewable(path):
                    listed[path] = by_base
        tree = copy(tree)
        tree.listed = listed
        return tree

    @cached_property
    def renames(self) -> Renames:
        """A file that the change left alone is no new name, though it has no review here."""
        return Renames(_only(self.hierarchy, self._changed), self.sidecars, self.tree.is_gone)

    def may_teach(self, decision: Decision) -> bool:
        """A decision that the change brings excuses its own finding, and no other."""
        return layout.triage_path(decision.fingerprint) not in self._changed

    def obstacle(self, unit: Unit, kind: Kind) -> str | None:
        return None  # nothing is written


def _only(hierarchy: Hierarchy, paths: Collection[str]) -> Hierarchy:
    smaller = copy(hierarchy)
    smaller.files = {path: hierarchy.files[path] for path in sorted(paths) if path in hierarchy.files}
    return smaller


def _triage(base: CommitState, change: Change) -> Triage:
    """Returns the working tree's decisions, and those that the base's branch has made since the change left it."""
    triage = load_triage(base.repository)
    if change.base_tip == change.base:
        return triage
    objects = base.tree.git.objects
    at_base = base.tree.git.names_in(layout.TRIAGE)
    later = {}
    for name, entry in GitTree(objects, change.base_tip).names_in(layout.TRIAGE).items():
        file = f"{layout.TRIAGE}/{name}"
        if is_decision_file(file) and entry != at_base.get(name) and file not in change.paths:
            later[file] = entry
    later.pop(layout.UPSTREAM_TRIAGE, None)
    decisions = [*triage.decisions.values(), *prevailing_decisions(read_committed_decisions(objects, later))]
    return Triage(decisions, triage.day, triage.problems)
