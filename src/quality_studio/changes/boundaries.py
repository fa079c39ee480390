"""The boundaries that a change added, changed and removed."""

from collections.abc import Iterable
from functools import cached_property

from msgspec.structs import replace

from quality_studio.changes import reach
from quality_studio.changes.commit_pair import CommitPair
from quality_studio.formats.boundary import Boundary, BoundaryDelta
from quality_studio.sensors.boundaries import Facts, compare, family_of, file_facts, inventory, may_have_facts
from quality_studio.source.file_info import MAX_BYTES
from quality_studio.source.file_types import is_manifest
from quality_studio.source.secrets import mask
from quality_studio.state.committed import CommitState, read_sources
from quality_studio.system.git_objects import GitEntry
from quality_studio.system.text import decode

_Found = dict[str, Facts]


def boundary_delta(change: CommitPair) -> BoundaryDelta:
    """A route has the prefixes and guards of other files, so those are read too, but only if a route can differ."""
    before, after = change.before, change.after
    paths = [path for path in after.paths if not before or before.listed.get(path) != after.listed.get(path)]
    old, new = _touched_facts(before, paths) if before else {}, _touched_facts(after, paths)
    if _without_lines(old) == _without_lines(new):
        return BoundaryDelta([], [], [])
    linked = {family_of(path) for found in (old, new) for path in found if _is_linked(found[path])}
    others = _Others(after, linked, set(paths))
    return compare(others.inventory(before, old) if before else [], others.inventory(after, new))


def _facts(path: str, text: str) -> Facts | None:
    """Masking costs more than looking for markers."""
    return file_facts(path, mask(text)) if may_have_facts(path, text) else None


def _touched_facts(side: CommitState, paths: Iterable[str]) -> _Found:
    """A manifest is no source, but it may declare commands."""
    listed = ((path, source) for path in paths if (source := side.listed.get(path)))
    readable = (
        path
        for path, source in listed
        if source.content_hash or (source.category == "data" and is_manifest(path.rpartition("/")[2]))
    )
    return {path: facts for path in readable if (facts := _facts(path, side.text(path) or ""))}


def _without_lines(found: _Found) -> _Found:
    return {path: replace(facts, entries=[replace(e, line=0) for e in facts.entries]) for path, facts in found.items()}


def _is_linked(facts: Facts) -> bool:
    routed = any(entry.router is not None or entry.view is not None for entry in facts.entries)
    return routed or bool(facts.routers or facts.mounts or facts.guards or facts.views)


class _Others:
    """The untouched files of some families of languages. Both commits have the same ones."""

    def __init__(self, side: CommitState, families: set[str], touched: set[str]) -> None:
        self._side, self._touched = side, touched
        listed = reach.files_in(side.tree) if families else ()
        self._entries: dict[str, GitEntry] = {
            path: entry for path, entry in listed if path not in touched and family_of(path) in families
        }

    @cached_property
    def _facts(self) -> _Found:
        objects = self._side.tree.objects
        verdicts = {path: v for path, v in reach.verdicts_by(self._side, self._entries).items() if isinstance(v, str)}
        blobs = objects.read([self._entries[path] for path in verdicts], MAX_BYTES)
        texts = ((path, decode(data)) for path, data in zip(verdicts, blobs, strict=True) if isinstance(data, bytes))
        found = {path: facts for path, text in texts if (facts := _facts(path, text))}
        sources = read_sources(objects, self._entries, {path: verdicts[path] for path in found})
        return {path: found[path] for path, source in sources if source.content_hash}

    def inventory(self, side: CommitState, facts: _Found) -> list[Boundary]:
        def read(path: str) -> str | None:
            text = side.text(path)
            return text and mask(text)

        paths = [*self._entries, *(path for path in self._touched if path in side.hierarchy.files)]
        return inventory(self._facts | facts, paths, read)
