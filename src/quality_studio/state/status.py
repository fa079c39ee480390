"""The state of many units at once, and the sidecars that have none."""

from collections.abc import Iterator, Sequence

from quality_studio.formats.layout import selects
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.source.paths import folders_above
from quality_studio.source.scope import Category
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.tree_state import Coverage, UnitStatus, coverage_of
from quality_studio.state.working import WorkingState
from quality_studio.system.text import count, printable


class CoverageSummary(Coverage, frozen=True):
    kind: Kind
    level: Level


class OutOfScope(Record, frozen=True, gc=False):
    path: str
    category: Category
    reason: str


class Status(Record, frozen=True):
    summaries: list[CoverageSummary]
    units: list[UnitStatus]
    out_of_scope: list[OutOfScope]
    orphans: int
    notes: list[str]


class Orphan(Record, frozen=True):
    sidecar: str
    level: Level
    path: str
    symbol: str | None
    kind: Kind
    renamed_to: str | None  # the next review takes it there, so it is not removed


def status_of(state: WorkingState, paths: Sequence[str], kinds: Sequence[Kind], levels: Sequence[Level]) -> Status:
    statuses = [state.status(unit, kind) for unit in state.hierarchy.select(levels, list(paths)) for kind in kinds]
    summaries = []
    for offset, kind in enumerate(kinds):
        for level in levels:
            found = coverage_of([status for status in statuses[offset :: len(kinds)] if status.level == level])
            summaries.append(
                CoverageSummary(found.units, found.states, found.mean_of_fresh, found.findings, kind, level)
            )
    outside = [
        OutOfScope(printable(path), source.category, source.reason or "")
        for path, source in state.tree.listed.items()
        if source.category and selects(paths, path)
    ]
    orphans = sum(summary.kind in kinds and selects(paths, summary.path) for _, summary in _orphans(state, levels))
    return Status(summaries, statuses, outside, orphans, [*_notes(state, paths), *state.triage.problems])


def _notes(state: WorkingState, paths: Sequence[str]) -> Iterator[str]:
    """What the counts leave out."""
    sources = state.tree
    if absent := sum(selects(paths, path) for path in sources.not_checked_out):
        yield f"This sparse checkout leaves out {count(absent, 'tracked file')}, not counted here."
    for path in paths:
        if path != "." and path not in sources.listed and not sources.has_files_below(path):
            yield f"Nothing is listed at {printable(path)}: git ignores it, or it holds no file of this repository."


def _orphans(state: WorkingState, levels: Sequence[Level]) -> list[tuple[str, ReviewSummary]]:
    """Without those whose unit is only not checked out."""
    absent = state.tree.not_checked_out
    elsewhere = absent and absent | folders_above(absent)
    return [(file, summary) for file, summary in state.orphans(levels) if summary.path not in elsewhere]


def find_orphans(state: WorkingState, paths: Sequence[str] = ()) -> list[Orphan]:
    from quality_studio.state.renames import find_renames

    moves = {file: unit.path for kind in KINDS for unit, (file, _) in find_renames(state, kind).items()}
    return [
        Orphan(printable(file), summary.level, summary.path, summary.symbol, summary.kind, moves.get(file))
        for file, summary in sorted(_orphans(state, LEVELS), key=lambda found: found[0])
        if selects(paths, file) or selects(paths, summary.path)
    ]


def remove_orphans(state: WorkingState, orphans: list[Orphan]) -> list[Orphan]:
    removed = [orphan for orphan in orphans if not orphan.renamed_to]
    for orphan in removed:
        state.repository.remove(orphan.sidecar)
    return removed
