"""The state of many units at once, and the sidecars that have none."""

from collections.abc import Iterator, Sequence

from quality_studio.formats.layout import selects
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.repo.scope import Category
from quality_studio.repo.text import count, printable
from quality_studio.standing.heads import Head
from quality_studio.standing.states import Coverage, UnitStatus, coverage_of
from quality_studio.standing.survey import Survey
from quality_studio.units.sources import folders_above


class Summary(Coverage, frozen=True):
    kind: Kind
    level: Level


class OutOfScope(Record, frozen=True, gc=False):
    path: str
    category: Category
    reason: str


class Status(Record, frozen=True):
    summaries: list[Summary]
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


def status_of(survey: Survey, paths: Sequence[str], kinds: Sequence[Kind], levels: Sequence[Level]) -> Status:
    statuses = [survey.status(unit, kind) for unit in survey.hierarchy.select(levels, list(paths)) for kind in kinds]
    summaries = []
    for offset, kind in enumerate(kinds):
        for level in levels:
            found = coverage_of([status for status in statuses[offset :: len(kinds)] if status.level == level])
            summaries.append(Summary(found.units, found.states, found.mean_of_fresh, found.findings, kind, level))
    outside = [
        OutOfScope(printable(path), source.category, source.reason or "")
        for path, source in survey.sources.listed.items()
        if source.category and selects(paths, path)
    ]
    orphans = sum(head.kind in kinds and selects(paths, head.path) for _, head in _orphans(survey, levels))
    return Status(summaries, statuses, outside, orphans, [*_notes(survey, paths), *survey.triage.problems])


def _notes(survey: Survey, paths: Sequence[str]) -> Iterator[str]:
    """What the counts leave out."""
    sources = survey.sources
    if absent := sum(selects(paths, path) for path in sources.not_checked_out):
        yield f"This sparse checkout leaves out {count(absent, 'tracked file')}, not counted here."
    for path in paths:
        if path != "." and path not in sources.listed and not sources.has_files_below(path):
            yield f"Nothing is listed at {printable(path)}: git ignores it, or it holds no file of this repository."


def _orphans(survey: Survey, levels: Sequence[Level]) -> list[tuple[str, Head]]:
    """Without those whose unit is only not checked out."""
    absent = survey.sources.not_checked_out
    elsewhere = absent and absent | folders_above(absent)
    return [(file, head) for file, head in survey.orphans(levels) if head.path not in elsewhere]


def find_orphans(survey: Survey, paths: Sequence[str] = ()) -> list[Orphan]:
    from quality_studio.standing.renames import find_renames

    moves = {file: unit.path for kind in KINDS for unit, (file, _) in find_renames(survey, kind).items()}
    return [
        Orphan(printable(file), head.level, head.path, head.symbol, head.kind, moves.get(file))
        for file, head in sorted(_orphans(survey, LEVELS), key=lambda found: found[0])
        if selects(paths, file) or selects(paths, head.path)
    ]


def remove_orphans(survey: Survey, orphans: list[Orphan]) -> list[Orphan]:
    removed = [orphan for orphan in orphans if not orphan.renamed_to]
    for orphan in removed:
        survey.repository.remove(orphan.sidecar)
    return removed
