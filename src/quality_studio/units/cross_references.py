"""Resolves a use to its definition, and a definition to its uses, across the files of a tree."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from quality_studio.index.declared import NAME, is_import
from quality_studio.index.definitions import Definition, definitions
from quality_studio.index.imports import ImportGraph
from quality_studio.index.languages import family_of, language_of
from quality_studio.index.references import called_names, lines_mentioning
from quality_studio.units.hierarchy import Hierarchy
from quality_studio.units.imports import import_graph_of


class Target(NamedTuple):
    """A definition that a file leads to."""

    path: str
    line: int  # the first, with decorators and doc comment
    end_line: int
    name: str
    role: Literal["function", "type", "value"]  # a value is a module-level constant, variable or type alias
    relation: Literal["called", "base", "overridden", "override", "mentioned"]
    used_at: tuple[int, ...]  # the lines of the asking file that lead to it
    is_certain: bool


class Use(NamedTuple):
    """A line that uses a definition of another file."""

    path: str
    line: int
    name: str  # of the definition, whatever alias the use has
    is_call: bool
    is_certain: bool


class CrossReferences:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy

    def targets(self, path: str) -> list[Target]:
        """Returns the definitions in other files that this file uses."""
        text = self._text(path)
        names = set(NAME.findall(text))
        called = set(called_names(path, text, 1, text.count("\n") + 1))
        targets = []
        for other in sorted(self._graph.imports.get(path, ())):
            for definition in definitions(other, self._text(other)):
                if definition.name in names and (lines := lines_mentioning(path, text, [definition.name])):
                    target = _target(other, definition)._replace(used_at=tuple(lines))
                    if definition.name in called:
                        targets.append(target._replace(relation="called"))
                    elif definition.role == "type":
                        targets.append(target)
        return targets

    def uses(self, path: str, definitions: Sequence[Definition]) -> list[Use]:
        """Returns the uses of these definitions of `path` in other files."""
        others = set(self._graph.importers.get(path, ()))
        if family_of(path) not in ("python", "javascript"):
            others = {other for other in self._paths if family_of(other) == family_of(path)} - {path}
        uses = []
        for other in sorted(others):
            text = self._text(other)
            lines = text.split("\n")
            for name in {definition.name for definition in definitions if definition.name in text}:
                for line in lines_mentioning(other, text, [name]):
                    if not is_import(lines[line - 1]):
                        is_call = name + "(" in lines[line - 1]
                        uses.append(Use(path=other, line=line, name=name, is_call=is_call, is_certain=False))
        return sorted(uses)

    def named(self, name: str, near: str) -> list[Target]:
        """Returns the definitions of `name` or `Type.name`. Those that the file `near` can reach come first."""
        last_name = name.rpartition(".")[2]
        targets = []
        for path in self._paths:
            text = self._text(path)
            if last_name in text:
                targets += [_target(path, entry) for entry in definitions(path, text) if entry.name == last_name]
        reached = {near, *self._graph.imports.get(near, ())}
        return sorted(targets, key=lambda target: target.path not in reached)

    def lines_with(self, text: str, limit: int) -> list[tuple[str, int]]:
        """Returns the path and line of the first `limit` lines that hold `text` once secrets are masked."""
        places = []
        for path in sorted(self._hierarchy.files):
            if text and text in self._text(path):
                for number, line in enumerate((self._hierarchy.tree.text(path) or "").split("\n"), 1):
                    if text in line:
                        places.append((path, number))
            if len(places) >= limit:
                break
        return places[:limit]

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(path for path in self._hierarchy.files if language_of(path))

    @cached_property
    def _graph(self) -> ImportGraph:
        return import_graph_of(self._hierarchy)

    def _text(self, path: str) -> str:
        if not self._hierarchy.is_reviewable(path):
            return ""
        return self._hierarchy.tree.unmasked_text(path) or ""


def _target(path: str, definition: Definition) -> Target:
    return Target(
        path=path,
        line=definition.line,
        end_line=definition.end_line,
        name=definition.name,
        role=definition.role,
        relation="mentioned",
        used_at=(),
        is_certain=False,
    )
