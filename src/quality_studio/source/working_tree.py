"""The files of a working tree: which are source, with what hash, and why the others are not."""

import os
import stat
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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
    size_limit,
    unreadable_file,
)
from quality_studio.source.file_text import (
    TEXT_ATTRIBUTES,
    FileAttributes,
    as_checked_out,
    bears_on_files,
    bears_on_text,
    is_filtered,
)
from quality_studio.source.paths import folders_above
from quality_studio.source.scope import ATTRIBUTES, Candidate, Scope, parse_scope
from quality_studio.source.surroundings import STYLE_ENDINGS, surroundings_of
from quality_studio.source.tree import Tree
from quality_studio.system import git
from quality_studio.system.repository import Repository
from quality_studio.system.staged import read_staged
from quality_studio.system.stat_cache import FileStatuses, StatCache
from quality_studio.system.unreadable import too_large

_FORMAT = 4  # raise it when the same file gets another text, or is classified otherwise
_DECIDING_ENDINGS = (".gitattributes", *STYLE_ENDINGS)
_ABSENT = FileInfo(category="absent", reason="not in this sparse checkout")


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
        self._surroundings = surroundings
        self.scope = parse_scope(scope_file).within(surroundings)
        deciding = {path for path in self._paths if path.endswith(_DECIDING_ENDINGS)}
        self._attribute_files = self._read_attribute_files(deciding)
        self._staged: dict[str, bytes | None] = {}  # the blobs that stand in for filtered files; None if too large
        evidence = surroundings.summary(self._folders, deciding)
        rules = sha256(repr((_FORMAT, scope_file, self._attribute_files, evidence)).encode()).hexdigest()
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
        skipped = self.repository.skipped
        return path in skipped.entries or bool(skipped.names_in(path.removesuffix("/")))

    def refreshed(self, repository: Repository, paths: Sequence[str]) -> "WorkingTree | None":
        """Returns the tree after edits to these files, or None if they can change what is listed or in scope."""
        for path in paths:
            if path not in self.listed or path.endswith((".gitignore", ".gitattributes")):
                return None
        if self._staged:  # `git add` changes their text, and no file
            return None
        files = repository.statuses(paths)
        if len(files) < len(paths) or not all(stat.S_ISREG(status.st_mode) for _, status in files):
            return None
        tree = copy(self)
        tree.repository = repository
        edited = dict(zip(paths, tree._classify(files), strict=True))
        for path, info in edited.items():
            if info.category != self.listed[path].category:
                return None
        tree.listed = self.listed | edited
        vars(tree).pop("_masker", None)  # it may know secrets that are gone, or remember a failure
        vars(tree).pop("_cell_places", None)
        return tree

    def classified_by(self, scope: Scope) -> dict[str, FileInfo]:
        """Returns what each listed file would be under another scope. It reads them all."""
        tree = copy(self)
        tree.scope = scope.within(self._surroundings)
        files = self.repository.statuses(self.listed)
        return {path: info for (path, _), info in zip(files, tree._classify(files), strict=True)}

    def has_files_below(self, folder: str) -> bool:
        index = bisect(self._paths, folder + "/")
        return index < len(self._paths) and self._paths[index].startswith(folder + "/")

    @cached_property
    def not_checked_out(self) -> set[str]:
        """The files that a sparse checkout leaves out. They are neither listed nor gone."""
        if len(self.listed) == len(self._paths):
            return set()
        return {path for path in self._paths if path not in self.listed and path in self.repository.skipped.entries}

    @cached_property
    def absent_sources(self) -> list[str]:
        """Those of `not_checked_out` that are source by their name."""
        paths = sorted(self.not_checked_out)
        attributes = self._look_up_attributes(paths)
        sources = []
        for path in paths:
            mode = self.repository.skipped.entries[path].mode
            if classify_by_name(self.scope, path, mode, attributes.get(path, {})) in ("source", "forced"):
                sources.append(path)
        return sources

    @property
    def with_absent(self) -> dict[str, FileInfo]:
        """All that coverage speaks of: the listed files, and the source that a sparse checkout lacks."""
        if not self.absent_sources:
            return self.listed
        return self.listed | dict.fromkeys(self.absent_sources, _ABSENT)

    def is_ignored(self, path: str) -> bool:
        """Whether a file or folder is on the disk, and git ignores it."""
        if path in self.listed or path == "." or not self.repository.statuses([path]) or self.has_files_below(path):
            return False
        return path in self._ignored or not self._ignored.isdisjoint(folders_above([path]))

    @cached_property
    def _ignored(self) -> set[str]:
        return git.ignored_on_disk(self.repository.root)

    def is_gone(self, path: str) -> bool:
        """Whether a file was deleted or moved. One that is ignored, or not checked out, is only out of sight."""
        return path not in self.listed and path not in self.not_checked_out and not self.is_ignored(path)

    def _read(self, path: str) -> bytes | None:
        if path not in self.listed and path not in self.not_checked_out:
            return None
        return self._bytes_of(path, self.attributes_of(path))

    def link_target(self, path: str) -> str | None:
        if path not in self.listed and path not in self.not_checked_out:
            return None
        return self.repository.link_target(path)

    def _bytes_of(self, path: str, attributes: FileAttributes) -> bytes | None:
        """A commit holds what a file's filter made of it. So once git has that, it is the file's text here too."""
        if path not in self._staged:
            return self.repository.read(path, size_limit(path))
        blob = self._staged[path]
        if blob is None:
            raise too_large(size_limit(path))
        return as_checked_out(blob, attributes)

    def derive(
        self, name: str, value_type: Any, paths: Collection[str], compute: Callable[[str], T], *, few: int = 0
    ) -> dict[str, T]:
        context = repr((_FORMAT, self._attribute_files))
        return StatCache[T](self.repository, name, value_type, context).look_up_each(paths, compute, few=few)

    def _read_attribute_files(self, listed: Iterable[str]) -> list[tuple[str, bytes]]:
        """Returns all attribute files with their content, or none if no attribute that matters is set anywhere."""
        paths = {path for path in listed if path.endswith(".gitattributes")}
        files = []
        for path in paths | {".gitattributes"}:
            with suppress(Unreadable):
                if data := self.repository.read(path, MAX_BYTES):
                    files.append((path, data))
        if data := git.local_attributes(self.repository.root):
            files.append((".git", data))
        if any(bears_on_files(data) or b"filter=" in data for _, data in files):
            return sorted(files)
        return []

    def _look_up_attributes(self, paths: list[str]) -> Mapping[str, FileAttributes]:
        if not paths or not self._attribute_files:
            return {}
        return git.attributes(self.repository.root, (*ATTRIBUTES, *TEXT_ATTRIBUTES), paths)

    def attributes_of(self, path: str) -> FileAttributes:
        return self._text_attributes.get(path, {})

    @cached_property
    def _text_attributes(self) -> Mapping[str, FileAttributes]:
        if any(bears_on_text(data) for _, data in self._attribute_files):
            return self._look_up_attributes(self._paths)
        return {}

    def _classify(self, files: FileStatuses) -> Iterator[FileInfo]:
        attributes = self._look_up_attributes([path for path, _ in files])
        by_name = {}
        filtered = {}
        for path, status in files:
            by_name[path] = classify_by_name(self.scope, path, status.st_mode, attributes.get(path, {}))
            if by_name[path] in ("source", "forced") and is_filtered(attributes.get(path, {})):
                filtered[path] = status
        self.repository.unsettled.update(filtered)
        self._staged = self._staged | read_staged(self.repository.root, filtered, size_limit)
        for path, known in by_name.items():
            if isinstance(known, FileInfo):
                yield known
            else:
                yield self._classify_candidate(path, known, attributes.get(path, {}))

    def _classify_candidate(self, path: str, candidate: Candidate, attributes: FileAttributes) -> FileInfo:
        try:
            data = self._bytes_of(path, attributes) or b""
        except Unreadable as error:
            return unreadable_file(path, str(error), candidate)
        return classify_by_content(path, data, candidate, attributes)
