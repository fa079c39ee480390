"""The units of a repository at five levels, and the inputs that a review of each one covers."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from quality_studio.formats import hashes
from quality_studio.formats.layout import Unit, folder_of
from quality_studio.formats.review import Aggregate, Excluded, Member, SubjectInput
from quality_studio.formats.words import AGGREGATE_LEVELS, Level
from quality_studio.source.file_info import FileInfo
from quality_studio.source.file_types import is_manifest
from quality_studio.source.paths import file_name
from quality_studio.source.tree import Tree
from quality_studio.system.text import printable
from quality_studio.units.functions import Function, scan_functions

PROJECT = Unit("project", ".")


class Hierarchy:
    """The units of the files that a tree lists."""

    def __init__(self, tree: Tree, manifests: Mapping[str, FileInfo] | None = None) -> None:
        """`manifests` are for a tree that lists only some of its files."""
        self.tree = tree
        self.listed = tree.listed
        self.files = {path: info for path, info in self.listed.items() if info.category is None}
        self._possible_manifests = self.listed if manifests is None else manifests
        self._functions: dict[str, dict[str, Function]] = {}
        self._members: dict[str, Member] = {}
        self._inputs: dict[Unit, list[SubjectInput]] = {}

    def __contains__(self, unit: Unit) -> bool:
        if unit.is_aggregate:
            return unit in self._aggregates
        return unit.path in self.files and (unit.level == "file" or unit.symbol in self.functions(unit.path))

    def is_reviewable(self, path: str) -> bool:
        """Whether a file is in scope and can be read as text."""
        return path in self.files and self.files[path].content_hash is not None

    def units(self, level: Level, chosen: Callable[[str], bool] = bool) -> list[Unit]:
        """Returns the units of a level whose path is chosen."""
        if level in AGGREGATE_LEVELS:
            folders = sorted(unit.path for unit in self._aggregates if unit.level == level)
            return [Unit(level, folder) for folder in folders if chosen(folder)]
        paths = [path for path in self.files if chosen(path)]
        if level == "file":
            return [Unit(level, path) for path in paths]
        self.load_functions(paths)
        functions = []
        for path in paths:
            for symbol in self.functions(path):
                functions.append(Unit(level, path, symbol))
        return functions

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

    # Functions

    def load_functions(self, paths: Iterable[str]) -> None:
        """Parses many files in one go; `functions` would take them one by one."""
        wanted = [path for path in paths if path not in self._functions]
        scanned = scan_functions(self.tree, [path for path in wanted if self.is_reviewable(path)])
        for path in wanted:
            self._functions[path] = scanned.get(path, {})

    def functions(self, path: str) -> dict[str, Function]:
        if path not in self._functions:
            self.load_functions([path])
        return self._functions[path]

    def function(self, unit: Unit) -> Function | None:
        """Returns the function that a unit names, or None for another level or one that is gone."""
        if unit.symbol is None:
            return None
        return self.functions(unit.path).get(unit.symbol)

    # Namespaces, modules and the project

    @cached_property
    def _manifests(self) -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path, info in self._possible_manifests.items():
            if is_manifest(file_name(path)) and info.category not in ("vendored", "link", "submodule"):
                by_folder.setdefault(folder_of(path), []).append(path)
        return by_folder

    def is_manifest(self, path: str) -> bool:
        return path in self._manifests.get(folder_of(path), ())

    def module_of(self, folder: str) -> str:
        while folder != "." and folder not in self._manifests:
            folder = folder_of(folder)
        return folder

    def above(self, path: str) -> tuple[Unit, Unit, Unit]:
        """Returns the project, module and namespace that hold a file."""
        folder = folder_of(path)
        return PROJECT, Unit("module", self.module_of(folder)), Unit("namespace", folder)

    def _by_aggregate(self, paths: Iterable[str]) -> dict[Unit, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            by_folder.setdefault(folder_of(path), []).append(path)
        by_aggregate: dict[Unit, list[str]] = {}
        for files in by_folder.values():
            for unit in self.above(files[0]):
                by_aggregate.setdefault(unit, []).extend(files)
        return by_aggregate

    @cached_property
    def _aggregates(self) -> dict[Unit, list[str]]:
        return self._by_aggregate(path for path, info in self.files.items() if info.content_hash)

    @cached_property
    def _excluded(self) -> dict[Unit, list[str]]:
        return self._by_aggregate(path for path, info in self.listed.items() if info.category == "scope")

    def files_of(self, unit: Unit) -> list[str]:
        if unit.is_aggregate:
            return self._aggregates.get(unit, [])
        return [unit.path]

    def manifests_of(self, unit: Unit) -> list[str]:
        if unit.level == "module":
            return self._manifests.get(unit.path, [])
        manifests: list[str] = []
        if unit.level == "project":
            for module in {Unit("module", "."), *self.units("module")}:
                manifests += self.manifests_of(module)
        return sorted(manifests)

    def aggregate(self, unit: Unit) -> Aggregate:
        members = [self.member(path) for path in self._aggregates[unit]]
        excluded = []
        for path in sorted(self._excluded.get(unit, ())):
            if "\\" not in printable(path):
                excluded.append(Excluded(path, self.listed[path].reason or ""))
        return Aggregate(sorted(members, key=lambda member: member.unit_id), excluded)

    def member(self, path: str) -> Member:
        """Returns a file as the review of an aggregate lists it."""
        if path not in self._members:
            unit_id = hashes.file_id(path)
            subject_hash = hashes.reviewed_hash(unit_id, self.inputs(Unit("file", path)))
            self._members[path] = Member(unit_id, path, "sha256:" + subject_hash)
        return self._members[path]

    # Inputs

    def inputs(self, unit: Unit) -> list[SubjectInput]:
        """Returns what a review of the unit would cover today, sorted by path and selector."""
        if unit.symbol:
            return own_input(unit, self.functions(unit.path)[unit.symbol].content_hash)
        if not unit.is_aggregate:
            return own_input(unit, self.files[unit.path].content_hash or "")
        if unit not in self._inputs:
            self._inputs[unit] = self._aggregate_inputs(unit)
        return self._inputs[unit]

    def _aggregate_inputs(self, unit: Unit) -> list[SubjectInput]:
        aggregate = self.aggregate(unit)
        listing = {
            "domain": "quality-studio/aggregate-members/v1",
            "excluded": aggregate.excluded,
            "members": aggregate.members,
        }
        inputs = [SubjectInput(unit.path, "aggregate-members", "sha256:" + hashes.digest(listing))]
        for path in self.manifests_of(unit):
            if text_hash := self.tree.hash_of(path):
                inputs.append(SubjectInput(path, "aggregate-control", text_hash))
        return sorted(inputs)


def own_input(unit: Unit, content_hash: str) -> list[SubjectInput]:
    """Returns the inputs of a file or function with this hash."""
    selector = hashes.symbol_selector(unit.symbol) if unit.symbol else "file"
    return [SubjectInput(unit.path, selector, content_hash)]
