"""The units of a repository at five levels, and the inputs that a statement on each one covers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from quality_studio.formats import hashes
from quality_studio.formats.layout import Unit, folder_of, is_within
from quality_studio.formats.review import Aggregate, Excluded, Member, SubjectInput
from quality_studio.formats.words import AGGREGATE_LEVELS, Level
from quality_studio.source.file_info import FileInfo
from quality_studio.source.file_types import is_manifest
from quality_studio.source.paths import is_own
from quality_studio.system.text import printable
from quality_studio.units.functions import Function

PROJECT = Unit("project", ".")
ScanFunctions = Callable[[list[str]], Mapping[str, dict[str, Function]]]


class Hierarchy:
    """Derived from a list of files, so it serves a working tree and a commit alike."""

    def __init__(
        self, listed: Mapping[str, FileInfo], hash_of: Callable[[str], str | None], scan_functions: ScanFunctions
    ) -> None:
        self.listed = listed
        self.hash_of = hash_of
        self.files = {path: source for path, source in listed.items() if source.category is None}
        self._scan_functions = scan_functions
        self._functions: dict[str, dict[str, Function]] = {}
        self._members: dict[str, Member] = {}
        self._inputs: dict[Unit, list[SubjectInput]] = {}

    @cached_property
    def _manifests(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, source in self.listed.items():
            if is_manifest(path.rpartition("/")[2]) and source.category not in ("vendored", "link", "submodule"):
                found.setdefault(folder_of(path), []).append(path)
        return found

    def module_of(self, folder: str) -> str:
        while folder != "." and folder not in self._manifests:
            folder = folder_of(folder)
        return folder

    def above(self, path: str) -> tuple[Unit, Unit, Unit]:
        """The project, module and namespace that hold a file."""
        folder = folder_of(path)
        return PROJECT, Unit("module", self.module_of(folder)), Unit("namespace", folder)

    def _grouped(self, paths: Iterable[str]) -> dict[Unit, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            by_folder.setdefault(folder_of(path), []).append(path)
        groups: dict[Unit, list[str]] = {}
        for files in by_folder.values():
            for unit in self.above(files[0]):
                groups.setdefault(unit, []).extend(files)
        return groups

    @cached_property
    def _aggregates(self) -> dict[Unit, list[str]]:
        return self._grouped(path for path, source in self.files.items() if source.content_hash)

    @cached_property
    def _excluded(self) -> dict[Unit, list[str]]:
        return self._grouped(path for path, source in self.listed.items() if source.category == "scope")

    def load_functions(self, paths: Iterable[str]) -> None:
        """Parses many files in one go; `functions` would take them one by one."""
        wanted = [path for path in paths if path not in self._functions]
        readable = [path for path in wanted if path in self.files and self.files[path].content_hash]
        found = self._scan_functions(readable) if readable else {}
        self._functions |= {path: found.get(path, {}) for path in wanted}

    def functions(self, path: str) -> dict[str, Function]:
        if path not in self._functions:
            self.load_functions([path])
        return self._functions[path]

    def units(self, level: Level, chosen: Callable[[str], bool] = bool) -> Iterator[Unit]:
        """The units of a level whose path is chosen."""
        if level in AGGREGATE_LEVELS:
            folders = sorted(unit.path for unit in self._aggregates if unit.level == level)
            return (Unit(level, folder) for folder in filter(chosen, folders))
        paths = list(filter(chosen, self.files))
        if level == "file":
            return (Unit(level, path) for path in paths)
        self.load_functions(paths)
        return (Unit(level, path, symbol) for path in paths for symbol in self.functions(path))

    def __contains__(self, unit: Unit) -> bool:
        if unit.is_aggregate:
            return unit in self._aggregates
        return unit.path in self.files and (unit.level == "file" or unit.symbol in self.functions(unit.path))

    def files_of(self, unit: Unit) -> list[str]:
        return self._aggregates[unit] if unit.is_aggregate else [unit.path]

    def manifests_of(self, unit: Unit) -> list[str]:
        if unit.level == "project":
            folders = {".", *(module.path for module in self.units("module"))}
            return sorted(path for folder in folders for path in self._manifests.get(folder, ()))
        return self._manifests.get(unit.path, []) if unit.level == "module" else []

    def id_of(self, unit: Unit) -> str:
        match unit.level:
            case "project":
                return hashes.PROJECT_ID
            case "module":
                return hashes.module_id(unit.path)
            case "namespace":
                return hashes.namespace_id(self.module_of(unit.path), unit.path)
            case "file":
                return hashes.file_id(unit.path)
            case "function":
                return hashes.function_id(unit.path, unit.symbol or "")

    def aggregate(self, unit: Unit) -> Aggregate:
        members = sorted(map(self._member, self._aggregates[unit]), key=lambda member: member.unit_id)
        excluded = sorted(path for path in self._excluded.get(unit, ()) if "\\" not in printable(path))
        return Aggregate(members, [Excluded(path, self.listed[path].reason or "") for path in excluded])

    def _member(self, path: str) -> Member:
        if path not in self._members:
            unit_id = hashes.file_id(path)
            subject = hashes.reviewed_hash(unit_id, self.inputs(Unit("file", path)))
            self._members[path] = Member(unit_id, path, "sha256:" + subject)
        return self._members[path]

    def inputs(self, unit: Unit) -> list[SubjectInput]:
        """What a statement on the unit would cover today, sorted by path and selector."""
        if unit.symbol:
            return own_input(unit, self.functions(unit.path)[unit.symbol].content_hash)
        if not unit.is_aggregate:
            return own_input(unit, self.files[unit.path].content_hash or "")
        if unit not in self._inputs:
            below = self.aggregate(unit)
            listing = {"domain": "quality-studio/aggregate-members/v1", "excluded": below.excluded}
            members = "sha256:" + hashes.digest(listing | {"members": below.members})
            controls = ((path, self.hash_of(path)) for path in self.manifests_of(unit))
            self._inputs[unit] = sorted(
                [SubjectInput(unit.path, "aggregate-members", members)]
                + [SubjectInput(path, "aggregate-control", found) for path, found in controls if found]
            )
        return self._inputs[unit]

    def holds(self, unit: Unit, covered: list[SubjectInput]) -> bool:
        """Whether everything that a statement covered is still as it was."""
        if unit.is_aggregate:
            return sorted(covered) == self.inputs(unit)
        return all(
            item.content_hash == self.hash_of(item.path) if item.selector == "file" else [item] == self.inputs(unit)
            for item in covered
        )

    def select(self, levels: Iterable[Level], paths: list[str], changed: set[str] | None = None) -> list[Unit]:
        """The units at or below `paths`, or all; with `changed`, only those that hold one of these files.

        Asked for one level alone, a path below a unit of that level means that unit.
        """
        levels = list(levels)
        everything = not paths or "." in paths
        named = set(paths)

        def within(path: str) -> bool:
            while path != "." and path not in named:
                path = folder_of(path)
            return path != "."

        def chosen(path: str) -> bool:
            return (everything or within(path)) and (changed is None or path in changed)

        touched = {unit for path in changed or () if self._counts(path) for unit in self.above(path)}
        selected: list[Unit] = []
        for level in levels:
            if level not in AGGREGATE_LEVELS:
                selected += self.units(level, bool if everything and changed is None else chosen)
                continue
            units = list(self.units(level, bool if everything else within))
            if len(levels) == 1:
                bare = [path for path in paths if not any(is_within(unit.path, path) for unit in units)]
                holders = (self.above(path if path in self.listed else f"{path}/") for path in bare)
                units += {unit: None for found in holders for unit in found if unit.level == level and unit in self}
            selected += (unit for unit in dict.fromkeys(units) if changed is None or unit in touched)
        return selected

    def _counts(self, path: str) -> bool:
        """Whether a change to this file can be a change to the aggregates above it."""
        deleted = path not in self.listed and not is_own(path)
        return deleted or path in self.files or path in self._manifests.get(folder_of(path), ())


def own_input(unit: Unit, content_hash: str) -> list[SubjectInput]:
    """The inputs of a file or function with this hash."""
    return [SubjectInput(unit.path, hashes.symbol_selector(unit.symbol) if unit.symbol else "file", content_hash)]
