"""The sidecars of a working tree: finding, reading and encoding them."""

import re
from collections.abc import Collection
from contextlib import suppress

import msgspec

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable, conflict_sides
from quality_studio.formats.review import MAX_BYTES, Review, foreign_extensions, read_review
from quality_studio.formats.sidecar import encode_review
from quality_studio.state.summaries import BrokenSidecar, ReviewIndex, ReviewSummary, summary_of
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode

_LEVEL_FOLDERS = ("files", "functions", "namespaces")
_PLACE = re.compile(rf"(?:^|/)\.quality/reviews/(?:(?:{'|'.join(_LEVEL_FOLDERS)})/)*([^/]+)\Z")


def sidecar_home(file: str) -> str | None:
    """Returns the folder whose `.quality` holds this file, if it has the place and the name of a sidecar."""
    match = _PLACE.search(file)
    if match is None or not layout.is_sidecar_name(match[1]):
        return None
    return file[: match.start()] or "."


class WorkingSidecars:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._cache = StatCache[ReviewSummary | BrokenSidecar](repository, "sidecars", ReviewSummary | BrokenSidecar)
        self._by_file: dict[str, ReviewSummary | BrokenSidecar] = {}
        self.homes: set[str] = set()
        self.index = ReviewIndex([])

    def look_ahead(self) -> None:
        """Starts on the next `scan` before its folders are known."""
        self._cache.look_ahead()

    def scan(self, homes: set[str]) -> None:
        """Fills the index with the sidecars in the `.quality` of these folders."""
        files: list[str] = []
        for home in sorted(homes):
            self._list(layout.join(home, layout.SIDECAR_FOLDERS["project"]), files)
        self.homes = homes
        self._by_file = self._cache.look_up_each(files, self._summarise)
        self.index = ReviewIndex(self._by_file.values())

    def _list(self, folder: str, files: list[str]) -> None:
        for name in sorted(self._repository.names_in(folder)):
            if layout.is_sidecar_name(name):
                files.append(f"{folder}/{name}")
            elif name in _LEVEL_FOLDERS:
                self._list(f"{folder}/{name}", files)

    def _summarise(self, file: str) -> ReviewSummary | BrokenSidecar:
        try:
            return summary_of(file, self.read_unmasked(file))
        except Unreadable as error:
            sides = tuple(summary_of(file, side) for side in self.unmasked_reviews(file))
            return msgspec.structs.replace(BrokenSidecar.of(file, error), sides=sides)

    def would_find(self, file: str) -> bool:
        """Whether the scan would have found a sidecar at this path."""
        return sidecar_home(file) in self.homes

    def refreshed(self, repository: Repository, files: Collection[str]) -> "WorkingSidecars":
        """Returns the scan after these sidecars, which it would find, were written or removed."""
        scan = WorkingSidecars(repository)
        scan.homes = self.homes
        scan._by_file = self._by_file
        scan.index = self.index
        if files:
            scan._by_file = {file: sidecar for file, sidecar in self._by_file.items() if file not in files}
            for file, _ in repository.statuses(files):
                scan._by_file[file] = scan._summarise(file)
            scan.index = ReviewIndex(scan._by_file.values())
        return scan

    def read_unmasked(self, file: str) -> Review:
        """Returns the review as it is stored. Raises `Unreadable`."""
        return read_review(self._text(file))

    def _text(self, file: str) -> str:
        return decode(self._repository.read(file, MAX_BYTES) or b"")

    def unmasked_reviews(self, file: str) -> list[Review]:
        with suppress(Unreadable):
            return [self.read_unmasked(file)]
        reviews = []
        for side in self._conflict_sides(file):
            with suppress(Unreadable):
                reviews.append(read_review(side))
        return reviews

    def _conflict_sides(self, file: str) -> list[str]:
        try:
            sides = conflict_sides(self._text(file))
        except Unreadable:
            return []
        if sides:
            # Git blends the two sides outside the markers, so its own copies are better where it has them.
            for number, blob in enumerate(self._sides_in_git(file)):
                if blob:
                    sides[number] = decode(blob)
        return sides

    def _sides_in_git(self, file: str) -> list[bytes | None]:
        """They are in the index during the merge, and in its parents if the markers were committed."""
        root = self._repository.root
        ours, theirs, committed = git.read_blobs(root, [f":2:{file}", f":3:{file}", f"HEAD:{file}"])
        if committed is None or decode(committed) != self._text(file):
            return [ours, theirs]
        from quality_studio.system import git_history  # `quality status` rarely needs it

        merge = git_history.last_change(root, "HEAD", file)
        ours, theirs = git.read_blobs(root, [f"{merge}^1:{file}", f"{merge}^2:{file}"])
        if ours and theirs and not conflict_sides(decode(ours)) and not conflict_sides(decode(theirs)):
            return [ours, theirs]
        return []

    def encode(self, review: Review, earlier_file: str | None) -> bytes:
        """Returns the sidecar's bytes, with the extensions that other tools added to the one that it replaces."""
        extensions = {}
        if earlier_file:
            with suppress(Unreadable, msgspec.DecodeError, RecursionError):
                extensions = foreign_extensions(self._text(earlier_file))
        return encode_review(review, extensions)
