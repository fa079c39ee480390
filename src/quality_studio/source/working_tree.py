"""The files of a working tree: which are source, with what hash, and why the others are not."""

import os
import stat
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from hashlib import sha256
from typing import Any

from quality_studio.formats import layout
from quality_studio.formats.record import T, Unreadable
from quality_studio.source.file_info import (
    MAX_BYTES,
    FileInfo,
    classify_by_content,
    classify_by_name,
    unreadable_file,
)
from quality_studio.source.scope import ATTRIBUTES, Candidate, parse_scope
from quality_studio.source.surroundings import STYLE_ENDINGS, surroundings_of
from quality_studio.source.tree import Tree
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import FileStatuses, StatCache

_DECIDING_ENDINGS = (".gitattributes", *STYLE_ENDINGS)


class WorkingTree(Tree):
    """A scan of the working tree at one moment."""

    def __init__(self, repository: Repository, meanwhile: git.Meanwhile = None) -> None:
        """`meanwhile` is called while git lists the files."""
        self.repository = repository
        self.review_homes: set[str] = set()  # the folders that have a `.quality` with listed files
        self._folders: set[str] = set()
        self._paths = self._without_own_files(git.list_files(repository.root, meanwhile))
        scope_file = repository.read_input(layout.SCOPE, MAX_BYTES)
        surroundings = surroundings_of(self._paths, self._exists)
        self.scope = parse_scope(scope_file).within(surroundings)
        deciding = {path for path in self._paths if path.endswith(_DECIDING_ENDINGS)}
        self._attribute_files = self._linguist_attribute_files(deciding)
        evidence = surroundings.summary(self._folders, deciding)
        rules = sha256(repr((scope_file, self._attribute_files, evidence)).encode()).hexdigest()
        self.listed = StatCache[FileInfo](repository, "sources", FileInfo, rules).look_up(self._paths, self._classify)
        submodules = [path for path, info in self.listed.items() if info.category == "submodule"]
        for path in submodules:
            if self.has_files_below(path):  # git's index still has the file that this folder replaced
                del self.listed[path]

    def _without_own_files(self, listed_by_git: Iterable[str]) -> list[str]:
        """Returns the sorted paths outside `.quality` folders, and notes where those folders are."""
        paths: dict[str, None] = {}  # git lists a file in conflict several times
        own_folder = "\0"  # git lists the files of a `.quality` folder in a row
        for path in listed_by_git:
            if path.startswith(own_folder):
                continue
            home, marker, _ = ("/" + path).partition("/.quality/")
            if marker:
                self.review_homes.add(home[1:] or ".")
                own_folder = (home + marker)[1:]
                continue
            folder = path.rpartition("/")[0]
            if folder in self._folders or self.repository.is_real_folder(folder or "."):
                self._folders.add(folder)
                paths[path.removesuffix("/")] = None
        return sorted(paths)

    def _exists(self, path: str) -> bool:
        """git also lists a file that was deleted, until that is staged."""
        if os.path.lexists(self.repository.prefix + path):
            return True
        return any(layout.is_within(absent, path.removesuffix("/")) for absent in self._skipped_by_checkout)

    @cached_property
    def _skipped_by_checkout(self) -> set[str]:
        return git.not_checked_out(self.repository.root)

    def refreshed(self, repository: Repository, paths: Sequence[str]) -> "WorkingTree | None":
        """Returns the tree after edits to these files, or None if they can change what is listed or in scope."""
        for path in paths:
            if path not in self.listed or path.endswith((".gitignore", ".gitattributes")):
                return None
        files = repository.statuses(paths)
        if len(files) < len(paths) or not all(stat.S_ISREG(status.st_mode) for _, status in files):
            return None
        edited = dict(zip(paths, self._classify(files), strict=True))
        for path, info in edited.items():
            if info.category != self.listed[path].category:
                return None
        tree = copy(self)
        tree.repository = repository
        tree.listed = self.listed | edited
        vars(tree).pop("_masker", None)  # it may know secrets that are gone, or remember a failure
        return tree

    def has_files_below(self, folder: str) -> bool:
        index = bisect(self._paths, folder + "/")
        return index < len(self._paths) and self._paths[index].startswith(folder + "/")

    @cached_property
    def not_checked_out(self) -> set[str]:
        """The files that a sparse checkout leaves out. They are neither listed nor gone."""
        if len(self.listed) == len(self._paths):
            return set()
        absent = set(self._paths) - self.listed.keys()
        return absent & self._skipped_by_checkout

    def _read(self, path: str) -> bytes | None:
        if path not in self.listed:
            return None
        return self.repository.read(path, MAX_BYTES)

    def derive(
        self, name: str, value_type: Any, paths: Collection[str], compute: Callable[[str], T], *, few: int = 0
    ) -> dict[str, T]:
        return StatCache[T](self.repository, name, value_type).look_up_each(paths, compute, few=few)

    def _linguist_attribute_files(self, listed: Iterable[str]) -> list[tuple[str, bytes]]:
        """Returns all attribute files with their content, or none if no linguist attribute is set anywhere."""
        paths = {path for path in listed if path.endswith(".gitattributes")}
        files = []
        for path in paths | {".gitattributes"}:
            with suppress(Unreadable):
                if data := self.repository.read(path, MAX_BYTES):
                    files.append((path, data))
        if data := git.local_attributes(self.repository.root):
            files.append((".git", data))
        if any(b"linguist-" in data for _, data in files):
            return sorted(files)
        return []

    def _classify(self, files: FileStatuses) -> Iterator[FileInfo]:
        attributes = {}
        if files and self._attribute_files:
            attributes = git.attributes(self.repository.root, ATTRIBUTES, [path for path, _ in files])
        for path, status in files:
            by_name = classify_by_name(self.scope, path, status.st_mode, attributes.get(path, {}))
            if isinstance(by_name, FileInfo):
                yield by_name
            else:
                yield self._classify_candidate(path, by_name)

    def _classify_candidate(self, path: str, candidate: Candidate) -> FileInfo:
        try:
            data = self.repository.read(path, MAX_BYTES) or b""
        except Unreadable as error:
            return unreadable_file(path, str(error), candidate)
        return classify_by_content(path, data, candidate)
