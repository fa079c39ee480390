"""Remembers what was learned from a file for as long as the file system shows it unchanged."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from quality_studio.system.cache_file import CacheFile
from quality_studio.system.repository import Repository
from quality_studio.system.text import is_unicode

T = TypeVar("T")
Learn = Callable[[list[tuple[str, os.stat_result]]], Iterable[T]]

# A second edit within one tick of a coarse clock would leave the same times behind.
_SETTLED_NS = 2_000_000_000
_CHEAPER_THAN_SAVING = 1 / 500


class StatCache(Generic[T]):
    """`context` names everything but the file itself that the learned values depend on."""

    def __init__(self, repository: Repository, name: str, value_type: Any, context: str = "") -> None:
        self._repository = repository
        self._file = CacheFile[tuple[int, T]](repository, name, tuple[int, value_type], context)
        self._ahead: tuple[dict[str, tuple[int, T]], dict[str, T]] | None = None

    def look_ahead(self) -> None:
        """Does most of the next `look_up` before its paths are known: it finds the remembered files unchanged."""
        entries = self._file.load()
        prefix, lstat, is_real = self._repository.prefix, os.lstat, self._repository.is_real_folder
        unchanged: dict[str, T] = {}
        for path, (signature, value) in entries.items():
            try:
                if is_real(path.rpartition("/")[0] or ".") and signature == _signature(lstat(prefix + path)):
                    unchanged[path] = value
            except OSError:
                continue
        self._ahead = entries, unchanged

    def look_up(self, paths: Iterable[str], learn: Learn[T]) -> dict[str, T]:
        """A value for each path that exists, in the order given. `learn` gets all the unknown ones at once."""
        (entries, unchanged), self._ahead = self._ahead or (self._file.load(), {}), None
        settled = time.time_ns() - _SETTLED_NS
        prefix, lstat = self._repository.prefix, os.lstat
        found: dict[str, Any] = {}
        unknown: list[tuple[str, os.stat_result]] = []
        for path in paths:
            if (value := unchanged.get(path)) is not None:
                found[path] = value
                continue
            try:
                status = lstat(prefix + path)
            except OSError:
                continue
            entry = entries.get(path)
            if entry is not None and entry[0] == _signature(status):
                found[path] = entry[1]
            else:
                found[path] = None
                unknown.append((path, status))
        learned, failed_reads = 0, self._repository.failed_reads
        for (path, status), value in zip(unknown, learn(unknown) if unknown else (), strict=True):
            found[path] = value
            lasting = max(status.st_mtime_ns, status.st_ctime_ns) < settled and path not in failed_reads
            if lasting and is_unicode(path):
                entries[path] = (_signature(status), value)
                learned += 1
        if learned > len(entries) * _CHEAPER_THAN_SAVING:
            self._file.save(
                {path: entry for path, entry in entries.items() if path in found or os.path.lexists(prefix + path)}
            )
        return found


def _signature(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
