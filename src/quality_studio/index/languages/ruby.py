"""Ruby."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports import FamilyFiles, FileImports, sorted_names
from quality_studio.index.language import (
    DefinitionRules,
    Grammar,
    Head,
    ImportRules,
    Language,
    NodeContext,
)
from quality_studio.index.nodes import (
    child_of,
    field_text,
    find_all,
    text_of,
)
from quality_studio.index.paths import join
from quality_studio.index.resolvers.search_path import SearchPath

if TYPE_CHECKING:
    from tree_sitter import Node


def _header_end(node: Node) -> Node | None:
    return child_of(node, "comment", "body_statement", "=", "end")


def _method(node: Node, context: NodeContext) -> Head:
    name = field_text(node, "name")
    access = field_text(context.outer, "method")  # as in `private def ...`
    if receiver := field_text(node, "object"):
        qualified = f"{receiver}.{name}"
    else:
        qualified = name
        access = access or context.access  # a line with only `private` does not apply to class methods
    return Head("function", name, _header_end(node), public=not access.startswith("private"), qualified=qualified)


def _type(node: Node, context: NodeContext) -> Head:
    qualified = field_text(node, "name").removeprefix("::").replace("::", ".")
    return Head("type", qualified.rpartition(".")[2], _header_end(node), qualified=qualified)


def _singleton_class(node: Node, context: NodeContext) -> Head:
    return Head("scope", field_text(node, "value"))


def _assignment(node: Node, context: NodeContext) -> Head:
    """Reads it as a scope, for the methods in `Point = Struct.new do ... end`."""
    return Head("scope", field_text(node, "left"))


def _read_requires(root: Node) -> FileImports:
    imports = []
    for call in find_all(root, {"call"}):
        method = field_text(call, "method")
        if method in ("require", "require_relative", "autoload"):
            name = text_of(child_of(call.child_by_field_name("arguments"), "string"))[1:-1]
            if method == "require_relative":
                name = "./" + name
            imports.append(name.removesuffix(".rb") + ".rb")
    return FileImports(imports=sorted_names(imports))


class _RequireResolver:
    def __init__(self, family: FamilyFiles) -> None:
        self._files = family.files
        self._search_path = SearchPath(family.files)

    def resolve(self, path: str, facts: FileImports) -> Iterator[str]:
        for name in facts.imports:
            if name.startswith("."):
                beside = join(posixpath.dirname(path), name)
                if beside in self._files:
                    yield beside
            elif matches := self._search_path.find(path, f"lib/{name}"):
                yield matches[0]


LANGUAGE = Language(
    name="ruby",
    extensions=(".rb", ".rake", ".gemspec"),
    grammar=Grammar("tree_sitter_ruby"),
    definitions=DefinitionRules(
        readers={
            "method": _method,
            "singleton_method": _method,
            "class": _type,
            "module": _type,
            "singleton_class": _singleton_class,
            "assignment": _assignment,
        },
        wrappers={"call", "argument_list"},  # private def ...
        opaque={"string", "array", "hash", "lambda"},
        access_labels={"identifier"},
    ),
    imports=ImportRules(read=_read_requires, resolver=_RequireResolver),
    calls={"call"},
    constructors=("initialize",),
)
