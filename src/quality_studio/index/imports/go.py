"""Imports in Go. A package is a folder; an import leads to those of its files that declare the names used."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join, nearest
from quality_studio.index.languages.go import module_path
from quality_studio.index.nodes import child_of, compact, field_text, find_all, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_SPECS = {"type_spec", "type_alias", "var_spec", "const_spec"}


def extract(root: Node) -> FileImports:
    """Each import is its alias, which may be empty, a space and its path."""
    imports, uses = set(), set()
    for node in find_all(root, {"import_spec", "selector_expression", "qualified_type"}):
        if node.type == "import_spec":
            imports.add(f"{field_text(node, 'name')} {field_text(node, 'path')[1:-1]}")
        elif node.children[0].type in ("identifier", "package_identifier"):
            uses.add(compact(text_of(node)))
    declares: set[str] = set()
    for top in root.named_children:
        if top.type != "method_declaration":
            for node in [top] if top.type == "function_declaration" else find_all(top, _SPECS):
                declares.update(map(text_of, node.children_by_field_name("name")))
    return FileImports(
        imports=tuple(sorted(imports)),
        namespaces=(text_of(child_of(child_of(root, "package_clause"), "package_identifier")),),
        declares=tuple(sorted(name for name in declares if name[:1].isupper())),
        uses=tuple(sorted(uses)),
    )


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._files = sources.files
        self._packages: dict[str, list[str]] = defaultdict(list)
        self._declared: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path, facts in sources.files.items():
            package = _import_path(path, sources)
            if package and not path.endswith("_test.go") and facts.namespaces not in ((), ("main",)):
                self._packages[package].append(path)
                for name in facts.declares:
                    self._declared[package, name].append(path)

    def __call__(self, path: str) -> Iterator[str]:
        facts = self._files[path]
        for alias, _, package in (entry.partition(" ") for entry in facts.imports):
            if files := nearest(path, self._packages.get(package, ())):
                prefix = (alias or self._files[files[0]].namespaces[0]) + "."
                names = [use.removeprefix(prefix) for use in facts.uses if use.startswith(prefix)]
                used = [file for name in names for file in nearest(path, self._declared.get((package, name), ()))]
                yield from used or files


def _import_path(path: str, sources: Sources) -> str | None:
    for folder in ancestors(path):
        if module := module_path(sources.read(join(folder, "go.mod"))):
            return join(module, posixpath.dirname(path).removeprefix(folder).lstrip("/"))
    return None
