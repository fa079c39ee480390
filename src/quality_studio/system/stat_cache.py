"""Remembers what was learned from a file for as long as the file system shows it unchanged."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Generic, TypeVar

from quality_studio.system.cache_file import CacheFile
from quality_studio.system.repository import Repository
from quality_studio.system.signatures import PendingSignatures, signature_of, signatures_of
from quality_studio.system.text import is_unicode

T = TypeVar("T")
FileStatuses = list[tuple[str, os.stat_result]]

# A second edit within one tick of a coarse clock would leave the same times behind.
_SETTLED_NS = 2_000_000_000
_CHEAPER_THAN_SAVING = 1 / 500


class StatCache(Generic[T]):
    """`context` names everything but the file itself that the learned values depend on."""

    def __init__(self, repository: Repository, name: str, value_type: Any, context: str = "") -> None:
        self._repository = repository
        self._file = CacheFile[tuple[int, T]](repository, name, tuple[int, value_type], context)
        self._entries: dict[str, tuple[int, T]] = {}
        self._pending: PendingSignatures | None = None

    def look_ahead(self) -> None:
        """Starts on the next `look_up` before its paths are known, by checking the remembered files."""
        self._entries = self._file.load()
        paths = []
        real_folder = None
        for path in self._entries:
            folder = path.rpartition("/")[0]
            if folder == real_folder or self._repository.is_real_folder(folder or "."):
                real_folder = folder
                paths.append(path)
        self._pending = PendingSignatures(self._repository.prefix, paths)

    def _load(self, paths: Collection[str]) -> tuple[dict[str, tuple[int, T]], dict[str, T]]:
        """Returns all that is remembered, and the values of those files that are as they were."""
        if self._pending:
            entries = self._entries
            checked = self._pending.paths
            signatures = self._pending.result()
            self._entries = {}
            self._pending = None
        else:
            entries = self._file.load()
            checked = [path for path in paths if path in entries]
            signatures = signatures_of(self._repository.prefix, checked)
        unchanged = {}
        for path, signature in zip(checked, signatures, strict=True):
            remembered, value = entries[path]
            if signature == remembered:
                unchanged[path] = value
        return entries, unchanged

    def look_up_each(self, paths: Collection[str], learn: Callable[[str], T], *, few: int = 0) -> dict[str, T]:
        """Returns a value for each path that exists. A `few` files are quicker to read than a large cache."""

        def learn_all(files: FileStatuses) -> Iterator[T]:
            for path, _ in files:
                yield learn(path)

        if len(paths) <= few and not self._pending:
            return {path: learn(path) for path in paths}
        values = self.look_up(paths, learn_all)
        if len(values) < len(paths):
            for path in paths:
                if path not in values and path in self._repository.skipped.entries:
                    values[path] = learn(path)
        return values

    def look_up(self, paths: Collection[str], learn: Callable[[FileStatuses], Iterable[T]]) -> dict[str, T]:
        """Returns a value for each path that exists, in the order given. `learn` gets all the unknown ones at once."""
        entries, unchanged = self._load(paths)
        settled = time.time_ns() - _SETTLED_NS
        values: dict[str, Any] = {}
        unknown: FileStatuses = []
        for path in paths:
            if path in unchanged:
                values[path] = unchanged[path]
                continue
            try:
                unknown.append((path, os.lstat(self._repository.prefix + path)))
            except OSError:
                continue
            values[path] = None  # keeps its place in the order
        if not unknown:
            return values

        learned = 0
        for (path, status), value in zip(unknown, learn(unknown), strict=True):
            values[path] = value
            is_settled = max(status.st_mtime_ns, status.st_ctime_ns) < settled
            if is_settled and path not in self._repository.unsettled and is_unicode(path):
                entries[path] = (signature_of(status), value)
                learned += 1
        if learned > len(entries) * _CHEAPER_THAN_SAVING:
            self._save(entries, values.keys())
        return values

    def _save(self, entries: dict[str, tuple[int, T]], known_to_exist: Collection[str]) -> None:
        existing = {}
        for path, entry in entries.items():
            if path in known_to_exist or os.path.lexists(self._repository.prefix + path):
                existing[path] = entry
        self._file.save(existing)
