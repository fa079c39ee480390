"""The treemap."""

from litestar import get

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind
from quality_studio.server.outline import id_of, no_such_unit
from quality_studio.server.routes.tree import children_of, name_of, resolved
from quality_studio.server.state_cache import StateCache
from quality_studio.server.studio import Studio
from quality_studio.state.tree_state import Coverage, UnitStatus

_MOST_TILES = 300


class Tile(Record, frozen=True):
    """A file with its status, or a branch with its coverage and perhaps its tiles."""

    id: str | None  # None for the smallest ones, taken together
    name: str
    characters: int
    status: UnitStatus | None = None
    coverage: Coverage | None = None
    tiles: "list[Tile]" = []


@get("/treemap", sync_to_thread=True)
def treemap(studio: Studio, kind: Kind = "code", id: str = "project:.") -> Tile:
    """A branch by size, as deep as a few hundred tiles allow."""
    cache = studio.cache
    unit = resolved(cache, id)
    if not unit.is_aggregate:
        raise no_such_unit(id)
    return _tile(cache, unit, kind, _MOST_TILES)


def _size(cache: StateCache, unit: Unit) -> int:
    """Returns the number of characters in a file, or in the files below a branch."""
    sources = cache.state.hierarchy.files
    if not unit.is_aggregate:
        return sources[unit.path].characters
    return sum(sources[path].characters for path in cache.outline.files_below(unit))


def _tile(cache: StateCache, unit: Unit, kind: Kind, room: float) -> Tile:
    """Returns a unit's tile. `room` is about how many tiles fit inside it."""
    size = _size(cache, unit)
    name = name_of(cache, unit)
    if not unit.is_aggregate:
        return Tile(id=id_of(unit), name=name, characters=size, status=cache.status(unit, kind))
    tiles = _child_tiles(cache, unit, kind, room, size)
    return Tile(id=id_of(unit), name=name, characters=size, coverage=cache.coverage(unit, kind), tiles=tiles)


def _child_tiles(cache: StateCache, branch: Unit, kind: Kind, room: float, branch_size: int) -> list[Tile]:
    """Returns the tiles inside a branch, largest first, or none if there is too little room for them."""
    children = children_of(cache, branch)
    if room < _MOST_TILES and len(children) > 2 * room:
        return []
    sizes = {child: _size(cache, child) for child in children}
    largest_first = sorted(children, key=lambda child: sizes[child], reverse=True)
    tiles = []
    for child in largest_first[:_MOST_TILES]:
        tiles.append(_tile(cache, child, kind, room * sizes[child] / max(1, branch_size)))
    smaller = largest_first[_MOST_TILES:]
    if smaller:
        characters = sum(sizes[child] for child in smaller)
        tiles.append(Tile(id=None, name=f"{len(smaller):,} smaller", characters=characters))
    return tiles


ROUTES = (treemap,)
