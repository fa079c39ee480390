"""The treemap."""

from dataclasses import dataclass

from litestar import get
from msgspec.structs import replace

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import Kind, Severity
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
    findings: dict[Severity, int] | None = None  # those that count, if they were asked for
    tiles: "list[Tile]" = []


@get("/treemap", sync_to_thread=True)
def treemap(studio: Studio, kind: Kind = "code", id: str = "project:.", findings: bool = False) -> Tile:
    """A branch by size, as deep as a few hundred tiles allow."""
    cache = studio.cache
    unit = resolved(cache, id)
    if not unit.is_aggregate:
        raise no_such_unit(id)
    return _Tiler(cache, kind, with_findings=findings).tile(unit, _MOST_TILES)


def _size(cache: StateCache, unit: Unit) -> int:
    """Returns the number of characters in a file, or in the files below a branch."""
    sources = cache.state.hierarchy.files
    if not unit.is_aggregate:
        return sources[unit.path].characters
    return sum(sources[path].characters for path in cache.outline.files_below(unit))


@dataclass(frozen=True)
class _Tiler:
    cache: StateCache
    kind: Kind
    with_findings: bool

    def tile(self, unit: Unit, room: float) -> Tile:
        """Returns a unit's tile. `room` is about how many tiles fit inside it."""
        cache = self.cache
        size = _size(cache, unit)
        tile = Tile(id=id_of(unit), name=name_of(cache, unit), characters=size, findings=self._findings([unit]))
        if not unit.is_aggregate:
            return replace(tile, status=cache.status(unit, self.kind))
        return replace(tile, coverage=cache.coverage(unit, self.kind), tiles=self._child_tiles(unit, room, size))

    def _child_tiles(self, branch: Unit, room: float, branch_size: int) -> list[Tile]:
        """Returns the tiles inside a branch, largest first, or none if there is too little room for them."""
        children = children_of(self.cache, branch)
        if room < _MOST_TILES and len(children) > 2 * room:
            return []
        sizes = {child: _size(self.cache, child) for child in children}
        largest_first = sorted(children, key=lambda child: sizes[child], reverse=True)
        tiles = []
        for child in largest_first[:_MOST_TILES]:
            tiles.append(self.tile(child, room * sizes[child] / max(1, branch_size)))
        smaller = largest_first[_MOST_TILES:]
        if smaller:
            characters = sum(sizes[child] for child in smaller)
            name = f"{len(smaller):,} smaller"
            tiles.append(Tile(id=None, name=name, characters=characters, findings=self._findings(smaller)))
        return tiles

    def _findings(self, units: list[Unit]) -> dict[Severity, int] | None:
        if not self.with_findings:
            return None
        return self.cache.finding_counts.within(units, self.kind)


ROUTES = (treemap,)
