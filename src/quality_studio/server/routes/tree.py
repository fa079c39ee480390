"""The overview and the tree."""

import heapq
from typing import Annotated

from litestar import get
from litestar.params import Parameter

from quality_studio import __version__
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level
from quality_studio.index.languages import language_of
from quality_studio.server.outline import id_of, no_such_unit, shown, unit_of
from quality_studio.server.routes.parameters import KindOrAll, LevelOrAll, Limit, Offset, checked_paths
from quality_studio.server.state_cache import StateCache
from quality_studio.server.studio import Studio
from quality_studio.state.status import Status, status_of
from quality_studio.state.tree_state import Coverage, UnitStatus
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.units.hierarchy import PROJECT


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


def name_of(cache: StateCache, unit: Unit) -> str:
    parent = cache.outline.parent(unit)
    if parent is None:
        return shown(cache.state.repository.root.name)
    if unit.level == "module":
        return "(root)" if unit.path == "." else shown(unit.path)
    if unit.path == parent.path:
        return unit.symbol or "./"
    return shown(unit.path.removeprefix(parent.path + "/"))


def node_of(cache: StateCache, unit: Unit) -> Node:
    hierarchy = cache.state.hierarchy
    is_unit = unit in hierarchy
    return Node(
        id_of(unit),
        unit.level,
        shown(unit.path),
        unit.symbol,
        name_of(cache, unit),
        hierarchy.functions(unit.path)[unit.symbol].line if unit.symbol else None,
        hierarchy.files[unit.path].characters if is_unit and unit.level == "file" else None,
        is_unit,
        unit.is_aggregate
        or (
            is_unit
            and unit.level == "file"
            and bool(language_of(unit.path) and hierarchy.files[unit.path].content_hash)
        ),
        {kind: cache.status(unit, kind) for kind in KINDS if is_unit},
        {kind: cache.coverage(unit, kind) for kind in KINDS if unit.is_aggregate},
    )


def resolved(cache: StateCache, node_id: str) -> Unit:
    """An aggregate's finding names any file below it, a manifest too, and both must lead somewhere."""
    hierarchy = cache.state.hierarchy
    unit = unit_of(node_id, hierarchy)
    if unit.path in hierarchy.listed and not unit.symbol:
        unit = next((above for above in hierarchy.above(unit.path) if above.level == unit.level), unit)
    if (
        unit not in cache.outline
        and unit not in hierarchy
        and not (unit.level == "file" and unit.path in hierarchy.listed)
    ):
        raise no_such_unit(node_id)
    return unit


def children_of(cache: StateCache, unit: Unit) -> list[Unit]:
    if unit.is_aggregate:
        return [*cache.outline.branches(unit), *(Unit("file", path) for path in cache.outline.files(unit))]
    symbols = () if unit.symbol else cache.state.hierarchy.functions(unit.path)
    return [Unit("function", unit.path, symbol) for symbol in symbols]


@get("/status", sync_to_thread=True)
def status(
    studio: Studio, kind: KindOrAll = "code", level: LevelOrAll = "file", path: list[str] | None = None
) -> Status:
    """The document of `quality status --json`, from a new scan."""
    state = WorkingState(studio.repository)
    paths = checked_paths(state, path or [])
    return status_of(state, paths, KINDS if kind == "all" else [kind], LEVELS if level == "all" else [level])


@get("/overview", sync_to_thread=True)
def overview(studio: Studio) -> Overview:
    cache = studio.cache
    state = cache.state
    return Overview(
        name_of(cache, PROJECT),
        shown(git.answer(studio.root, "branch", "--show-current") or "") or None,
        __version__,
        {kind: cache.coverage(PROJECT, kind) for kind in KINDS},
        len(state.tree.listed) - len(state.hierarchy.files),
        state.triage.problems,
    )


@get("/tree", sync_to_thread=True)
def tree(studio: Studio, parent: str | None = None, offset: Offset = 0, limit: Limit = 200) -> NodePage:
    """A page of a node's children. With no parent, the project."""
    cache = studio.cache
    units = children_of(cache, resolved(cache, parent)) if parent else [PROJECT]
    return NodePage(len(units), offset, [node_of(cache, unit) for unit in units[offset : offset + limit]])


@get("/tree/trail", sync_to_thread=True)
def trail(studio: Studio, id: str) -> list[Step]:
    """The way from the project down to a node. A file out of scope has none."""
    cache = studio.cache
    steps, unit = [], resolved(cache, id)
    if unit not in cache.outline and unit not in cache.state.hierarchy:
        return []
    while parent := cache.outline.parent(unit):
        steps.append(Step(id_of(unit), name_of(cache, unit), children_of(cache, parent).index(unit)))
        unit = parent
    return [Step(id_of(PROJECT), name_of(cache, PROJECT), 0), *reversed(steps)]


@get("/files", sync_to_thread=True)
def files(studio: Studio, q: Annotated[str, Parameter(max_length=200)], limit: Limit = 30) -> list[Node]:
    """The files whose path holds every word, those that hold them in their name first."""
    cache, words = studio.cache, q.casefold().split()
    found = list(cache.state.hierarchy.files)
    for word in words:
        found = [path for path in found if word in path.casefold()]

    def rank(path: str) -> tuple[int, int, int]:
        name = path.rpartition("/")[2].casefold()
        return -sum((word in name) + name.startswith(word) for word in words), len(name), len(path)

    return [node_of(cache, Unit("file", path)) for path in heapq.nsmallest(limit, found, key=rank)]


ROUTES = (status, overview, tree, trail, files)
