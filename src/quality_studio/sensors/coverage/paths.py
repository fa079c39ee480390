"""Which file of the repository a report means by a name. Between equals, none is chosen."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from quality_studio.index.languages.go import module_path
from quality_studio.sensors.coverage.measured import Report
from quality_studio.sensors.tool_paths import parents_of
from quality_studio.source.working_tree import WorkingTree

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_MAX_DEPTH = 64


def _tails(path: str) -> Iterator[str]:
    """The path, then the path without its first folder, and so on."""
    parts = path.split("/")[-_MAX_DEPTH:]
    return ("/".join(parts[depth:]) for depth in range(len(parts)))


def _tidy(root: str, name: str) -> str:
    name = name.replace("\\", "/").removeprefix("file://")
    path = name if _ABSOLUTE.match(name) else posixpath.join(root.replace("\\", "/"), name)
    return posixpath.normpath(path).rpartition("/site-packages/")[2]  # tests often run on an installed copy


class Matcher:
    """A `base` is a folder with a closing slash, or "" for the root."""

    def __init__(self, tree: WorkingTree) -> None:
        self._tree = tree
        self._files = tree.listed

    def match(self, report: Report, path: str) -> dict[str, str]:
        """The repository's file by the report's name, for the report at `path`."""
        bases = [f"{folder}/".removeprefix("./") for folder in parents_of(path)]
        names = {file.name for file in report.files}
        if report.import_paths:
            return self._match({name: [self._without_go_module(name, bases)] for name in names}, bases)
        rooted = self._match({name: [_tidy(root, name) for root in report.roots] for name in names}, bases)
        if rooted or len(report.roots) > 1:
            return rooted
        return self._match({name: [_tidy("", name)] for name in names}, bases)

    def _match(self, spellings: dict[str, list[str]], bases: list[str]) -> dict[str, str]:
        paths = {path for options in spellings.values() for path in options}
        absolute = {path for path in paths if _ABSOLUTE.match(path)}
        found = self._absolute(absolute, bases) | self._relative(paths - absolute, bases)
        matches = {name: {found.get(path, "") for path in options} for name, options in spellings.items()}
        existing = {name: [file for file in files if file in self._files] for name, files in matches.items()}
        return {name: files[0] for name, files in existing.items() if len(files) == 1}

    def _absolute(self, paths: set[str], bases: list[str]) -> dict[str, str]:
        """The folder that explains most paths is where the repository was. Below it, a path has one meaning."""
        prefix, base = self._tree.repository.root.as_posix() + "/", ""
        own = {path for path in paths if "/node_modules/" not in path.removeprefix(prefix[:-1])}
        if not any(path.startswith(prefix) for path in paths):
            votes = Counter(
                (path.removesuffix(tail), base)
                for path in own
                for tail in _tails(path)
                for base in bases
                if base + tail in self._files
            )
            ranked = sorted(votes, key=lambda move: (-votes[move], len(move[0]), -len(move[1]), move))
            prefix, base = ranked[0] if ranked else (prefix, base)
        return {
            path: base + path.removeprefix(prefix) if path.startswith(prefix) else self._from_elsewhere(path, base)
            for path in own
        }

    def _from_elsewhere(self, path: str, base: str) -> str:
        """Merged reports hold paths of several machines. A file name alone is too little to go by."""
        return next((base + tail for tail in _tails(path) if "/" in tail and base + tail in self._files), "")

    def _relative(self, paths: set[str], bases: list[str]) -> dict[str, str]:
        """Relative to the folder above the report that explains most paths, or else to source roots."""
        options = [{path: posixpath.normpath(base + path) for path in paths} for base in bases]
        best = max(options, key=lambda found: self._count(found.values()))
        if (explained := self._count(best.values())) == len(paths):
            return best
        by_ending = {path: self._only_file_ending_in(path, bases) for path in paths}
        roots = Counter(file.removesuffix(path) for path, file in by_ending.items() if file)
        return by_ending if max(roots.values(), default=0) > explained else best

    def _count(self, paths: Iterable[str]) -> int:
        return sum(path in self._files for path in paths)

    def _only_file_ending_in(self, tail: str, bases: list[str]) -> str:
        """Within the nearest folder above the report that has any such file."""
        files = self._by_tail.get(tail, [])
        for base in bases:
            first = bisect_left(files, base)
            if within := [file for file in files[first : first + 2] if file.startswith(base)]:
                return within[0] if len(within) == 1 else ""
        return ""

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in sorted(self._files):
            for tail in _tails(file):
                index[tail].append(file)
        return index

    def _without_go_module(self, name: str, bases: list[str]) -> str:
        if not self._go_modules or _ABSOLUTE.match(name):
            return _tidy("/", name)  # like a path of another machine, it has a prefix that must be found
        for tail in reversed(list(_tails(name))):
            if folders := self._go_modules.get(name.removesuffix("/" + tail)):
                near = [base for base in bases if base in folders] or folders
                if near[0] in bases or len(near) == 1:
                    return f"{self._tree.repository.root.as_posix()}/{near[0]}{tail}"
                break
        return ""

    @cached_property
    def _go_modules(self) -> dict[str, list[str]]:
        modules = defaultdict(list)
        for path in self._files:
            if posixpath.basename(path) == "go.mod" and (module := module_path(self._tree.unmasked_text(path))):
                modules[module].append(path.removesuffix("go.mod"))
        return modules
