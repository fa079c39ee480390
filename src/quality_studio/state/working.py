"""Everything that is known about a working tree at one moment. Looking changes no file there."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind
from quality_studio.guidelines.loading import load_guidelines
from quality_studio.source.file_info import FileInfo
from quality_studio.source.paths import folders_above, is_own
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.decisions import load_triage
from quality_studio.state.renames import Renames
from quality_studio.state.sidecars import WorkingSidecars
from quality_studio.state.summaries import BrokenSidecar, ReviewSummary
from quality_studio.state.tree_state import TreeState, UnitStatus
from quality_studio.system.repository import Repository
from quality_studio.units.hierarchy import Hierarchy


class WorkingState(TreeState):
    tree: WorkingTree
    sidecars: WorkingSidecars

    def __init__(self, repository: Repository, scans: tuple[WorkingTree, WorkingSidecars] | None = None) -> None:
        """Scans the working tree, unless the `scans` are given."""
        if scans:
            tree, sidecars = scans
        else:
            sidecars = WorkingSidecars(repository)
            tree = WorkingTree(repository, meanwhile=sidecars.look_ahead)
            sidecars.scan(_homes_in(tree))
        super().__init__(Hierarchy(tree), sidecars, load_guidelines(tree), load_triage(repository))

    def refreshed(self, paths: Collection[str]) -> "WorkingState":
        """Returns the state after these paths have changed, and no others. This one stays usable.

        Edits, sidecars, triage and guidelines cost little. Whatever can change the list of files takes a scan of
        the tree, and whatever can move folders one of the sidecars too.
        """
        repository = Repository(self.repository.root)
        sidecar_files = {path for path in paths if self.sidecars.would_find(path)}
        others = [path for path in set(paths) - sidecar_files if not _needs_no_scan(path)]
        tree = self.tree.refreshed(repository, others)
        if tree is None:
            tree = WorkingTree(repository)
            homes = _homes_in(tree)
            if homes != self.sidecars.homes or any(self._may_hold_sidecars(path) for path in others):
                sidecars = WorkingSidecars(repository)
                sidecars.scan(homes)
                return WorkingState(repository, (tree, sidecars))
        return WorkingState(repository, (tree, self.sidecars.refreshed(repository, sidecar_files)))

    def _may_hold_sidecars(self, path: str) -> bool:
        is_or_was_folder = (self.repository.root / path).is_dir() or self.tree.has_files_below(path)
        return is_or_was_folder or layout.FOLDER in path.split("/")

    @cached_property
    def renames(self) -> Renames:
        """The reviews that renamed files have left behind."""
        return Renames(self.hierarchy, self.sidecars, self.tree.is_gone)

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        if unit.is_aggregate and unit in self._incomplete:
            reason = f"this sparse checkout lacks {self._incomplete[unit]:,} of its files"
            return UnitStatus(unit.level, unit.path, None, kind, "unsupported", reason=reason)
        return super().status(unit, kind)

    @cached_property
    def _incomplete(self) -> Counter[Unit]:
        """The aggregates with source that is not checked out. A review of the rest would replace one of the whole."""
        if not self.tree.absent_sources:
            return Counter()
        absent = dict.fromkeys(self.tree.not_checked_out, FileInfo())
        whole = Hierarchy(self.tree, manifests=absent | self.tree.listed)
        incomplete: Counter[Unit] = Counter()
        for path in self.tree.absent_sources:
            incomplete.update(whole.above(path))
        return incomplete

    def last_sidecar(self, unit: Unit, kind: Kind) -> ReviewSummary | BrokenSidecar | None:
        """Returns the unit's sidecar, or the one that it had before its file was renamed."""
        return self.reviews.find(unit, kind) or self.renames.of_kind(kind).get(unit)

    def may_teach(self, decision: Decision) -> bool:
        """Whether the reviewers of other files may be told of this decision."""
        return True

    def obstacle(self, unit: Unit, kind: Kind) -> str | None:
        """Returns why a review of the unit could not be stored, or None if it can."""
        file = layout.sidecar_path(unit, kind)
        folder = layout.folder_of(file)
        if not self.repository.is_real_folder(folder):
            return f"{folder} lies behind a link or a file: make it a real folder"
        broken = self.reviews.broken.get(file)
        if broken and not broken.replaceable:
            return broken.reason
        return None


def _homes_in(tree: WorkingTree) -> set[str]:
    """Sidecars count even where git ignores them, so every folder with source is looked at, and those above."""
    in_scope = [path for path, info in tree.listed.items() if info.category is None]
    homes = tree.review_homes
    if tree.not_checked_out:  # the reviews of folders that are not on the disk would all have to come from git
        homes = {home for home, _ in tree.repository.statuses(homes)}
    return homes | folders_above(in_scope)


def _needs_no_scan(path: str) -> bool:
    """Whether a path is read anew for every state, or for none, as are the drafts of atomic writes."""
    own_folders = (layout.TRIAGE, layout.GUIDELINES, layout.LEDGER, layout.SNAPSHOTS)
    return layout.selects(own_folders, path) or (is_own(path) and path.endswith(".tmp"))
