"""Everything that is known about a working tree at one moment. Taking it changes no file there."""

from collections.abc import Collection, Container
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import Review
from quality_studio.formats.words import LEVELS, Kind, Level
from quality_studio.guidelines.loading import load_guidelines
from quality_studio.source.paths import folders_above, is_own
from quality_studio.source.working_tree import WorkingTree
from quality_studio.state.decisions import load_triage
from quality_studio.state.sidecars import Sidecars
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.tree_state import TreeState, UnitStatus
from quality_studio.system.repository import Repository
from quality_studio.units.functions import scan_functions
from quality_studio.units.hierarchy import Hierarchy

if TYPE_CHECKING:
    from quality_studio.source.masker import Masker

_NAMED_MEMBERS = 5


class WorkingState(TreeState):
    def __init__(self, repository: Repository) -> None:
        sidecars = Sidecars(repository)
        sources = WorkingTree(repository, meanwhile=sidecars.look_ahead)
        sidecars.scan(_homes_in(sources))
        self._assemble(sources, sidecars)

    def _assemble(self, sources: WorkingTree, sidecars: Sidecars) -> None:
        self.repository, self.tree, self.sidecars = sources.repository, sources, sidecars
        hierarchy = Hierarchy(sources.listed, sources.hash_of, partial(scan_functions, sources))
        super().__init__(hierarchy, sidecars.index, load_guidelines(self.repository), load_triage(self.repository))

    def refreshed(self, paths: Collection[str]) -> "WorkingState":
        """The survey after these paths have changed, and no others. This one stays usable.

        Edits, sidecars, triage and guidelines cost little. Whatever can change the list of files takes a scan of
        the sources, and whatever can move folders one of the sidecars too.
        """
        repository = Repository(self.repository.root)
        files = {path for path in paths if self.sidecars.covers(path)}
        others = [path for path in set(paths) - files if not _needs_no_scan(path)]
        sources, sidecars = self.tree.refreshed(repository, others), None
        if sources is None:
            sources = WorkingTree(repository)
            homes = _homes_in(sources)
            if homes != self.sidecars.homes or any(map(self._may_hold_sidecars, others)):
                sidecars = Sidecars(repository)
                sidecars.scan(homes)
        state = WorkingState.__new__(WorkingState)
        state._assemble(sources, sidecars or self.sidecars.refreshed(repository, files))
        return state

    def _may_hold_sidecars(self, path: str) -> bool:
        is_or_was_folder = (self.repository.root / path).is_dir() or self.tree.has_files_below(path)
        return is_or_was_folder or layout.FOLDER in path.split("/")

    @cached_property
    def masker(self) -> "Masker":
        from quality_studio.source.masker import Masker

        return Masker(self.tree)

    def review(self, unit: Unit, kind: Kind) -> Review | None:
        found = self.index.find(unit, kind)
        with suppress(Unreadable):
            return self.sidecars.read(found[0]) if found else None
        return None

    def status(self, unit: Unit, kind: Kind) -> UnitStatus:
        status = TreeState.status(self, unit, kind)
        if status.state == "stale" and unit.is_aggregate:
            changed = self.changed_members(unit, kind)
            more = f" and {len(changed) - _NAMED_MEMBERS} more" if len(changed) > _NAMED_MEMBERS else ""
            which = f"changed: {', '.join(changed[:_NAMED_MEMBERS]) or 'its scope'}{more}"
            return replace(status, reason="; ".join(filter(None, [which, status.reason])))
        return status

    def changed_members(self, unit: Unit, kind: Kind) -> list[str]:
        """The files and manifests that were added to an aggregate, changed or removed since its statement."""
        review = self.review(unit, kind)
        if review is None or review.aggregate is None:
            return []
        members = set(review.aggregate.members) ^ set(self.hierarchy.aggregate(unit).members)
        inputs = set(review.subject_inputs) ^ set(self.hierarchy.inputs(unit))
        controls = (item.path for item in inputs if item.selector == "aggregate-control")
        return sorted({*(member.path for member in members), *controls})

    def obstacle(self, unit: Unit, kind: Kind) -> str | None:
        """Why a statement on the unit could not be stored."""
        file = layout.sidecar_path(unit, kind)
        if not self.repository.is_real_folder(layout.folder_of(file)):
            return f"{layout.folder_of(file)} lies behind a link or a file: make it a real folder"
        broken = self.index.broken.get(file)
        return broken.reason if broken and not broken.replaceable else None

    def orphans(self, levels: Container[Level] = LEVELS) -> list[tuple[str, ReviewSummary]]:
        """The sidecars whose unit is gone, and spare copies of others."""
        files = self.hierarchy.files
        others = (
            found for found in self.index.summaries.values() if found[1].level != "file" or found[1].path not in files
        )
        summaries = [found for found in others if found[1].level in levels]
        self.hierarchy.load_functions({summary.path for _, summary in summaries if summary.symbol})
        spare = [found for found in self.index.duplicates if found[1].level in levels]
        return [(file, summary) for file, summary in summaries if not self.has(summary.unit)] + spare

    def has(self, unit: Unit) -> bool:
        """Whether a statement's unit exists. Another tool may have reviewed a file that is data to us."""
        source = self.tree.listed.get(unit.path) if unit.level == "file" else None
        return unit in self.hierarchy or (source is not None and source.category in ("lock", "data"))


def _homes_in(sources: WorkingTree) -> set[str]:
    """Sidecars count even where git ignores them, so every folder with source is looked at, and those above."""
    in_scope = (path for path, source in sources.listed.items() if source.category is None)
    return sources.review_homes | folders_above(in_scope)


def _needs_no_scan(path: str) -> bool:
    """Whether a path is read anew for every survey, or for none, as are the drafts of atomic writes."""
    own_folders = (layout.TRIAGE, layout.GUIDELINES, layout.LEDGER, layout.SNAPSHOTS)
    return layout.selects(own_folders, path) or (is_own(path) and path.endswith(".tmp"))
