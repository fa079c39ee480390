"""The tracked files that a sparse checkout leaves off the disk. They still exist, and git's index has them."""

import threading
import weakref
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable
from quality_studio.system import git
from quality_studio.system.git_objects import GitEntry, GitObjects


class SkippedFiles:
    """Reads files from the index. Whatever stands on the disk under the same name comes first, so ask there before."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._fetched: set[str] = set()  # folders
        self._lock = threading.Lock()

    @cached_property
    def entries(self) -> dict[str, GitEntry]:
        if git.answer(self._root, "config", "--bool", "core.sparseCheckout") != "true":
            return {}
        entries = {}
        for line in git.fields(git.output(self._root, "ls-files", "-z", "-t", "--stage")):
            if line.startswith("S "):
                header, _, path = line.partition("\t")
                _, mode, blob, _ = header.split(" ")
                entries[path] = GitEntry(int(mode, 8), blob)
        return entries

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        """The files and folders in each folder."""
        names: dict[str, set[str]] = defaultdict(set)
        for path in self.entries:
            while path != ".":
                folder = layout.folder_of(path)
                is_known = folder in names
                names[folder].add(path.rpartition("/")[2])
                if is_known:
                    break
                path = folder
        return dict(names)

    def names_in(self, folder: str) -> set[str]:
        return self._names.get(folder, set())

    @cached_property
    def _objects(self) -> GitObjects:
        objects = GitObjects(self._root)
        weakref.finalize(self, objects.close)
        return objects

    def read(self, path: str, limit: int) -> bytes | None:
        """Returns the bytes of a regular file, or None if the checkout skips none at this path. Raises `Unreadable`."""
        entry = self.entries.get(path)
        if entry is None:
            return None
        with self._lock:
            self._fetch_folder(layout.folder_of(path))
            [data] = self._objects.read([entry], limit)
        if isinstance(data, Unreadable):
            raise data
        return data

    def link_target(self, path: str) -> str | None:
        if path not in self.entries:
            return None
        with self._lock:
            return self._objects.link_target(self.entries[path])

    def _fetch_folder(self, folder: str) -> None:
        """Our own folders are read file by file, and a partial clone would connect for each."""
        if folder in self._fetched or f"/{layout.FOLDER}/" not in f"/{folder}/":
            return
        self._fetched.add(folder)
        paths = [layout.join(folder, name) for name in self.names_in(folder)]
        self._objects.fetch([self.entries[path] for path in paths if path in self.entries])
