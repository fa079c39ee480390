"""Everything that is known about a working tree at one moment. Looking changes no file there."""

from collections.abc import Collection
from functools import cached_property

from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind
from quality_studio.guidelines.loading import load_guidelines
from quality_studio.source.paths import folders_above, is_own
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.decisions import load_triage
from quality_studio.state.renames import Renames
from quality_studio.state.sidecars import WorkingSidecars
from quality_studio.state.summaries import BrokenSidecar, ReviewSummary
from quality_studio.state.tree_state import TreeState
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
        super().__init__(Hierarchy(tree), sidecars, load_guidelines(repository), load_triage(repository))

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
        return Renames(self.hierarchy, self.sidecars, self.tree.not_checked_out)

    def last_sidecar(self, unit: Unit, kind: Kind) -> ReviewSummary | BrokenSidecar | None:
        """Returns the unit's sidecar, or the one that it had before its file was renamed."""
        return self.reviews.find(unit, kind) or self.renames.of_kind(kind).get(unit)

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
    return tree.review_homes | folders_above(in_scope)


def _needs_no_scan(path: str) -> bool:
    """Whether a path is read anew for every state, or for none, as are the drafts of atomic writes."""
    own_folders = (layout.TRIAGE, layout.GUIDELINES, layout.LEDGER, layout.SNAPSHOTS)
    return layout.selects(own_folders, path) or (is_own(path) and path.endswith(".tmp"))
