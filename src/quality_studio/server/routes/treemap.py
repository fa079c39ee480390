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

_TILES = 300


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
    return _tile(cache, unit, kind, _TILES)


def _size(cache: StateCache, unit: Unit) -> int:
    sources = cache.state.hierarchy.files
    paths = cache.outline.files_below(unit) if unit.is_aggregate else [unit.path]
    return sum(sources[path].characters for path in paths)


def _tile(cache: StateCache, unit: Unit, kind: Kind, room: float) -> Tile:
    size = _size(cache, unit)
    if not unit.is_aggregate:
        return Tile(id_of(unit), name_of(cache, unit), size, status=cache.status(unit, kind))
    children = children_of(cache, unit)
    tiles = []
    if len(children) <= 2 * room or room >= _TILES:
        sized = sorted(((_size(cache, child), child) for child in children), key=lambda pair: -pair[0])
        tiles = [_tile(cache, child, kind, room * own / max(1, size)) for own, child in sized[:_TILES]]
        if rest := sized[_TILES:]:
            tiles.append(Tile(None, f"{len(rest):,} smaller", sum(own for own, _ in rest)))
    return Tile(id_of(unit), name_of(cache, unit), size, coverage=cache.coverage(unit, kind), tiles=tiles)


ROUTES = (treemap,)
