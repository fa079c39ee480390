"""The shape of the tree: the project, its modules, their nested folders, and the files in them."""

from collections.abc import Iterator
from functools import cached_property
from typing import cast

from quality_studio.errors import QualityError
from quality_studio.formats.layout import Unit, folder_of, is_within
from quality_studio.formats.words import LEVELS, Level
from quality_studio.source.paths import folders_above
from quality_studio.units.hierarchy import PROJECT, Hierarchy


class Outline:
    """A folder is a branch at namespace level, even if it has no files of its own and so is no unit."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._files: dict[str, list[str]] = {}
        self._branches: dict[Unit, list[Unit]] = {PROJECT: []}
        self._parents: dict[Unit, Unit] = {}
        for path in hierarchy.files:
            self._files.setdefault(folder_of(path), []).append(path)
        for folder in self._files:
            self._add(Unit("namespace", folder), hierarchy.module_of(folder))
        for branch in list(self._branches):
            if branch in self._branches:
                self._branches[branch] = sorted(map(self._skip_empty, self._branches[branch]), key=_order)
                self._parents |= dict.fromkeys(self._branches[branch], branch)

    def _add(self, branch: Unit, module: str) -> None:
        while branch not in self._parents and branch != PROJECT:
            if branch.level == "module":
                parent = PROJECT
            elif module in (branch.path, folder_of(branch.path)):
                parent = Unit("module", module)
            else:
                parent = Unit("namespace", folder_of(branch.path))
            self._parents[branch] = parent
            self._branches.setdefault(branch, [])
            self._branches.setdefault(parent, []).append(branch)
            branch = parent

    def _skip_empty(self, branch: Unit) -> Unit:
        """A chain of folders that hold nothing but the next is shown as its last."""
        while branch.level == "namespace" and branch.path not in self._files and len(self._branches[branch]) == 1:
            del self._parents[branch]
            [branch] = self._branches.pop(branch)
        return branch

    def __contains__(self, branch: Unit) -> bool:
        return branch in self._branches

    @cached_property
    def folders(self) -> set[str]:
        """Every folder with source below it."""
        return folders_above(files[0] for files in self._files.values())

    def top(self) -> list[Unit]:
        """The branches that the first view of the tree shows."""
        modules = self._branches[PROJECT]
        return [PROJECT, *modules, *(branch for module in modules[:1] for branch in self._branches[module])]

    def branches(self, branch: Unit) -> list[Unit]:
        return self._branches[branch]

    def files(self, branch: Unit) -> list[str]:
        return self._files.get(branch.path, []) if branch.level == "namespace" else []

    def files_below(self, branch: Unit) -> Iterator[str]:
        waiting = [branch]
        while waiting:
            branch = waiting.pop()
            waiting += self._branches[branch]
            yield from self.files(branch)

    def files_within(self, folder: str) -> Iterator[str]:
        return (path for home, paths in self._files.items() if is_within(home, folder) for path in paths)

    def parent(self, unit: Unit) -> Unit | None:
        if unit.symbol:
            return Unit("file", unit.path)
        return Unit("namespace", unit.folder) if unit.level == "file" else self._parents.get(unit)


def _order(branch: Unit) -> tuple[bool, str]:
    return branch.path != ".", branch.path.casefold()


def shown(path: str) -> str:
    """JSON cannot hold a name that is not UTF-8."""
    return path.encode(errors="backslashreplace").decode()


def id_of(unit: Unit) -> str:
    return f"{unit.level}:{shown(unit.name)}"


def unit_of(node_id: str, hierarchy: Hierarchy) -> Unit:
    """A path and a symbol may both hold `#`, so a function's id is split where its file's path ends."""
    level, _, name = node_id.partition(":")
    if level not in LEVELS:
        raise no_such_unit(node_id)
    if level != "function":
        return Unit(cast(Level, level), name)
    for at, character in enumerate(name):
        if character == "#" and name[:at] in hierarchy.files:
            return Unit("function", name[:at], name[at + 1 :])
    raise no_such_unit(node_id)


def no_such_unit(name: str) -> QualityError:
    return QualityError(
        "no-such-unit", f"{name} is not in this repository's scope.", "It may have been moved or deleted."
    )
