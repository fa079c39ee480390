"""The overview and the tree."""

import heapq
from typing import Annotated

from litestar import get
from litestar.params import Parameter

from quality_studio import __version__
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.repo import git
from quality_studio.server.board import Board
from quality_studio.server.outline import id_of, no_such_unit, shown, unit_of
from quality_studio.server.routes.parameters import KindOrAll, LevelOrAll, Limit, Offset, checked_paths
from quality_studio.server.studio import Studio
from quality_studio.standing.overview import Status, status_of
from quality_studio.standing.states import Coverage, UnitStatus
from quality_studio.standing.survey import Survey
from quality_studio.units.hierarchy import PROJECT
from quality_studio.units.syntax.grammars import language_of


class Node(Record, frozen=True):
    id: str
    level: Level
    path: str
    symbol: str | None
    name: str
    line: int | None
    characters: int | None  # of a file in scope
    is_unit: bool  # a folder with no files of its own is not, nor a file out of scope
    expandable: bool
    statuses: dict[Kind, UnitStatus]  # of its own statements; never a child's
    coverage: dict[Kind, Coverage]  # of the files below it


class NodePage(Record, frozen=True):
    total: int
    offset: int
    nodes: list[Node]


class Step(Record, frozen=True):
    id: str
    name: str
    index: int  # among its parent's children


class Overview(Record, frozen=True):
    name: str
    branch: str | None
    version: str
    coverage: dict[Kind, Coverage]
    out_of_scope: int
    notes: list[str]


def name_of(board: Board, unit: Unit) -> str:
    parent = board.outline.parent(unit)
    if parent is None:
        return shown(board.survey.repository.root.name)
    if unit.level == "module":
        return "(root)" if unit.path == "." else shown(unit.path)
    if unit.path == parent.path:
        return unit.symbol or "./"
    return shown(unit.path.removeprefix(parent.path + "/"))


def node_of(board: Board, unit: Unit) -> Node:
    hierarchy = board.survey.hierarchy
    is_unit = unit in hierarchy
    return Node(
        id_of(unit),
        unit.level,
        shown(unit.path),
        unit.symbol,
        name_of(board, unit),
        hierarchy.functions(unit.path)[unit.symbol].line if unit.symbol else None,
        hierarchy.files[unit.path].characters if is_unit and unit.level == "file" else None,
        is_unit,
        unit.is_aggregate
        or (
            is_unit
            and unit.level == "file"
            and bool(language_of(unit.path) and hierarchy.files[unit.path].content_hash)
        ),
        {kind: board.status(unit, kind) for kind in KINDS if is_unit},
        {kind: board.coverage(unit, kind) for kind in KINDS if unit.is_aggregate},
    )


def resolved(board: Board, node_id: str) -> Unit:
    """An aggregate's finding names any file below it, a manifest too, and both must lead somewhere."""
    hierarchy = board.survey.hierarchy
    unit = unit_of(node_id, hierarchy)
    if unit.path in hierarchy.listed and not unit.symbol:
        unit = next((above for above in hierarchy.above(unit.path) if above.level == unit.level), unit)
    if (
        unit not in board.outline
        and unit not in hierarchy
        and not (unit.level == "file" and unit.path in hierarchy.listed)
    ):
        raise no_such_unit(node_id)
    return unit


def children_of(board: Board, unit: Unit) -> list[Unit]:
    if unit.is_aggregate:
        return [*board.outline.branches(unit), *(Unit("file", path) for path in board.outline.files(unit))]
    symbols = () if unit.symbol else board.survey.hierarchy.functions(unit.path)
    return [Unit("function", unit.path, symbol) for symbol in symbols]


@get("/status", sync_to_thread=True)
def status(
    studio: Studio, kind: KindOrAll = "code", level: LevelOrAll = "file", path: list[str] | None = None
) -> Status:
    """The document of `quality status --json`, from a new scan."""
    survey = Survey(studio.repository)
    paths = checked_paths(survey, path or [])
    return status_of(survey, paths, KINDS if kind == "all" else [kind], LEVELS if level == "all" else [level])


@get("/overview", sync_to_thread=True)
def overview(studio: Studio) -> Overview:
    board = studio.board
    survey = board.survey
    return Overview(
        name_of(board, PROJECT),
        shown(git.answer(studio.root, "branch", "--show-current") or "") or None,
        __version__,
        {kind: board.coverage(PROJECT, kind) for kind in KINDS},
        len(survey.sources.listed) - len(survey.hierarchy.files),
        survey.triage.problems,
    )


@get("/tree", sync_to_thread=True)
def tree(studio: Studio, parent: str | None = None, offset: Offset = 0, limit: Limit = 200) -> NodePage:
    """A page of a node's children. With no parent, the project."""
    board = studio.board
    units = children_of(board, resolved(board, parent)) if parent else [PROJECT]
    return NodePage(len(units), offset, [node_of(board, unit) for unit in units[offset : offset + limit]])


@get("/tree/trail", sync_to_thread=True)
def trail(studio: Studio, id: str) -> list[Step]:
    """The way from the project down to a node. A file out of scope has none."""
    board = studio.board
    steps, unit = [], resolved(board, id)
    if unit not in board.outline and unit not in board.survey.hierarchy:
        return []
    while parent := board.outline.parent(unit):
        steps.append(Step(id_of(unit), name_of(board, unit), children_of(board, parent).index(unit)))
        unit = parent
    return [Step(id_of(PROJECT), name_of(board, PROJECT), 0), *reversed(steps)]


@get("/files", sync_to_thread=True)
def files(studio: Studio, q: Annotated[str, Parameter(max_length=200)], limit: Limit = 30) -> list[Node]:
    """The files whose path holds every word, those that hold them in their name first."""
    board, words = studio.board, q.casefold().split()
    found = list(board.survey.hierarchy.files)
    for word in words:
        found = [path for path in found if word in path.casefold()]

    def rank(path: str) -> tuple[int, int, int]:
        name = path.rpartition("/")[2].casefold()
        return -sum((word in name) + name.startswith(word) for word in words), len(name), len(path)

    return [node_of(board, Unit("file", path)) for path in heapq.nsmallest(limit, found, key=rank)]


ROUTES = (status, overview, tree, trail, files)
