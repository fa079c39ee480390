"""Finds the file of the repository that a coverage report means by a name. Between equals, none is chosen.

A "base" is a folder above the report, with a closing slash, or "" for the root. Lists of bases start with the nearest.
A "tail" is a path without some of its first folders. Within this module, "" stands for no file.
"""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from quality_studio.index.languages.go import module_path
from quality_studio.sensors.coverage.measured import CoverageReport
from quality_studio.sensors.tool_paths import parents_of
from quality_studio.source.working_tree import WorkingTree

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_MAX_DEPTH = 64


class _Relocation(NamedTuple):
    """The absolute folder `prefix` in a report is the folder `base` of the repository."""

    prefix: str
    base: str


def _tails(path: str) -> Iterator[str]:
    """Yields the path, then the path without its first folder, and so on."""
    parts = path.split("/")[-_MAX_DEPTH:]
    for depth in range(len(parts)):
        yield "/".join(parts[depth:])


def _path_below(root: str, name: str) -> str:
    """Returns a report's name as a normalized path. A relative name is taken to lie below `root`."""
    path = name.replace("\\", "/").removeprefix("file://")
    if not _ABSOLUTE.match(path):
        path = posixpath.join(root.replace("\\", "/"), path)
    return posixpath.normpath(path).rpartition("/site-packages/")[2]  # tests often run on an installed copy


class CoveragePaths:
    def __init__(self, tree: WorkingTree) -> None:
        self._tree = tree
        self._files = tree.listed
        self._root = tree.repository.root.as_posix()

    def match(self, report: CoverageReport, report_path: str) -> dict[str, str]:
        """Returns the repository's file for each name in the report that means exactly one."""
        bases = [f"{folder}/".removeprefix("./") for folder in parents_of(report_path)]
        names = {file.name for file in report.files}
        if report.import_paths:
            paths_by_name = {name: [self._go_path(name, bases)] for name in names}
            return self._match_paths(paths_by_name, bases)
        matches = self._match_below_roots(names, report.roots, bases)
        if matches or len(report.roots) > 1:
            return matches
        return self._match_below_roots(names, ("",), bases)

    def _match_below_roots(self, names: set[str], roots: tuple[str, ...], bases: list[str]) -> dict[str, str]:
        paths_by_name = defaultdict(list)
        for root in roots:
            for name in names:
                paths_by_name[name].append(_path_below(root, name))
        return self._match_paths(paths_by_name, bases)

    def _match_paths(self, paths_by_name: dict[str, list[str]], bases: list[str]) -> dict[str, str]:
        all_paths: set[str] = set()
        for paths in paths_by_name.values():
            all_paths.update(paths)
        absolute = {path for path in all_paths if _ABSOLUTE.match(path)}
        file_by_path = self._match_absolute(absolute, bases) | self._match_relative(all_paths - absolute, bases)

        matches = {}
        for name, paths in paths_by_name.items():
            files = set()
            for path in paths:
                file = file_by_path.get(path, "")
                if file in self._files:
                    files.add(file)
            if len(files) == 1:
                matches[name] = files.pop()
        return matches

    def _match_absolute(self, paths: set[str], bases: list[str]) -> dict[str, str]:
        """Matches paths below the folder where the repository was. There, a path has only one meaning."""
        own_paths = {path for path in paths if "/node_modules/" not in path.removeprefix(self._root)}
        prefix = self._root + "/"
        base = ""
        if not any(path.startswith(prefix) for path in paths):
            prefix, base = self._best_relocation(own_paths, bases) or (prefix, base)
        files = {}
        for path in own_paths:
            if path.startswith(prefix):
                files[path] = base + path.removeprefix(prefix)
            else:
                files[path] = self._match_by_tail(path, base)
        return files

    def _best_relocation(self, paths: set[str], bases: list[str]) -> _Relocation | None:
        """Returns the relocation that explains most paths. In a tie, the shortest prefix and the nearest base win."""
        votes: Counter[_Relocation] = Counter()
        for path in paths:
            for tail in _tails(path):
                for base in bases:
                    if base + tail in self._files:
                        votes[_Relocation(path.removesuffix(tail), base)] += 1

        def rank(relocation: _Relocation) -> tuple[int, int, int, _Relocation]:
            return -votes[relocation], len(relocation.prefix), -len(relocation.base), relocation

        return min(votes, key=rank, default=None)

    def _match_by_tail(self, path: str, base: str) -> str:
        """Matches a path of yet another machine, as merged reports have. A file name alone is too little to go by."""
        for tail in _tails(path):
            if "/" in tail and base + tail in self._files:
                return base + tail
        return ""

    def _match_relative(self, paths: set[str], bases: list[str]) -> dict[str, str]:
        """Matches paths below the base that explains most of them, unless a source root explains more."""
        best: dict[str, str] = {}
        best_count = -1
        for base in bases:
            files = {path: posixpath.normpath(base + path) for path in paths}
            count = self._count_existing(files.values())
            if count > best_count:
                best = files
                best_count = count
        if best_count == len(paths):
            return best

        by_ending = {}
        source_roots: Counter[str] = Counter()
        for path in paths:
            file = self._only_file_ending_in(path, bases)
            by_ending[path] = file
            if file:
                source_roots[file.removesuffix(path)] += 1
        if max(source_roots.values(), default=0) > best_count:
            return by_ending
        return best

    def _count_existing(self, paths: Iterable[str]) -> int:
        return sum(1 for path in paths if path in self._files)

    def _only_file_ending_in(self, tail: str, bases: list[str]) -> str:
        """Returns the file with this tail in the nearest base that has any, or "" if that base has several."""
        files = self._files_by_tail.get(tail, [])
        for base in bases:
            first = bisect_left(files, base)
            within = [file for file in files[first : first + 2] if file.startswith(base)]
            if len(within) == 1:
                return within[0]
            if within:
                return ""
        return ""

    @cached_property
    def _files_by_tail(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in sorted(self._files):
            for tail in _tails(file):
                index[tail].append(file)
        return index

    def _go_path(self, name: str, bases: list[str]) -> str:
        """Turns a Go import path into an absolute path, through the longest module path that it starts with."""
        if not self._go_folders or _ABSOLUTE.match(name):
            return _path_below("/", name)  # like a path of another machine, it has a prefix that must be found
        for tail in reversed(list(_tails(name))):
            folders = self._go_folders.get(name.removesuffix("/" + tail))
            if not folders:
                continue
            for base in bases:
                if base in folders:
                    return f"{self._root}/{base}{tail}"
            if len(folders) == 1:
                return f"{self._root}/{folders[0]}{tail}"
            return ""
        return ""

    @cached_property
    def _go_folders(self) -> dict[str, list[str]]:
        """The folders that hold a go.mod, by the module path in it."""
        folders = defaultdict(list)
        for path in self._files:
            if posixpath.basename(path) != "go.mod":
                continue
            if module := module_path(self._tree.unmasked_text(path)):
                folders[module].append(path.removesuffix("go.mod"))
        return folders
