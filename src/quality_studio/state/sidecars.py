"""The sidecars of a working tree: finding, reading and writing them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable, conflict_sides, to_json
from quality_studio.formats.review import (
    MAX_BYTES,
    Review,
    foreign_extensions,
    read_review,
)
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, broken_by, summary_of
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode

_LEVEL_FOLDERS = ("files", "functions", "namespaces")
_PLACE = re.compile(rf"(?:^|/)\.quality/reviews/(?:(?:{'|'.join(_LEVEL_FOLDERS)})/)*([^/]+)\Z")


def sidecar_home(file: str) -> str | None:
    """The folder whose `.quality` holds this file, if it has the place and the name of a sidecar."""
    found = _PLACE.search(file)
    return (file[: found.start()] or ".") if found and layout.is_sidecar_name(found[1]) else None


class Sidecars:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._cache = StatCache[ReviewSummary | BrokenSidecar](repository, "sidecars", ReviewSummary | BrokenSidecar)
        self.homes: set[str] = set()
        self._entries: dict[str, ReviewSummary | BrokenSidecar] = {}
        self.index = ReviewIndex({})

    def look_ahead(self) -> None:
        self._cache.look_ahead()

    def scan(self, homes: set[str]) -> None:
        """Fills the index with the sidecars in the `.quality` of these folders."""
        files: list[str] = []
        for home in sorted(homes):
            self._list(layout.join(home, layout.SIDECAR_FOLDERS["project"]), files)
        self.homes, self._entries = homes, self._cache.look_up(files, self._learn)
        self.index = ReviewIndex(self._entries)

    def covers(self, file: str) -> bool:
        """Whether the scan would have found a sidecar at this path."""
        return sidecar_home(file) in self.homes

    def refreshed(self, repository: Repository, files: Collection[str]) -> "Sidecars":
        """The scan after these covered sidecars were written or removed."""
        scan = Sidecars(repository)
        scan.homes, scan._entries, scan.index = self.homes, self._entries, self.index
        if files:
            present = repository.statuses(files)
            scan._entries = {file: entry for file, entry in self._entries.items() if file not in files}
            scan._entries.update(zip((file for file, _ in present), scan._learn(present), strict=True))
            scan.index = ReviewIndex(scan._entries)
        return scan

    def _list(self, folder: str, files: list[str]) -> None:
        for name in sorted(self._repository.names_in(folder)):
            if layout.is_sidecar_name(name):
                files.append(f"{folder}/{name}")
            elif name in _LEVEL_FOLDERS:
                self._list(f"{folder}/{name}", files)

    def _learn(self, files: list[tuple[str, os.stat_result]]) -> Iterator[ReviewSummary | BrokenSidecar]:
        for file, _ in files:
            try:
                yield summary_of(file, self.read(file))
            except Unreadable as error:
                yield broken_by(error)

    def read(self, file: str) -> Review:
        """Raises `Unreadable`."""
        return read_review(self._text(file))

    def _text(self, file: str) -> str:
        return decode(self._repository.read(file, MAX_BYTES) or b"")

    def versions(self, file: str) -> list[Review]:
        """The statement in a sidecar, or those of both sides if it is in conflict."""
        with suppress(Unreadable):
            return [self.read(file)]
        sides: list[str] = []
        with suppress(Unreadable):
            sides = conflict_sides(self._text(file))
        if sides:
            # Git blends the two sides outside the markers, so its own copies are better while it has them.
            staged = git.read_blobs(self._repository.root, [f":2:{file}", f":3:{file}"])
            sides = [decode(blob) if blob else side for blob, side in zip(staged, sides, strict=True)]
        found = []
        for side in sides:
            with suppress(Unreadable):
                found.append(read_review(side))
        return found

    def encode(self, review: Review, earlier_file: str | None) -> bytes:
        """The sidecar's bytes, with the extensions that other tools added to the one that it replaces."""
        foreign = {}
        if earlier_file:
            with suppress(Unreadable, msgspec.DecodeError, RecursionError):
                foreign = foreign_extensions(self._text(earlier_file))
        return to_json(msgspec.to_builtins(review) | foreign if foreign else review)
