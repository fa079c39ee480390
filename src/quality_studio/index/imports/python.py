"""Imports in Python."""

from __future__ import annotations

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join, nearest
from quality_studio.index.nodes import compact, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("", "src", "lib", "python")


def extract(root: Node) -> FileImports:
    """`from a import b` is recorded as `a.b`: only the other files tell whether `b` is a module."""
    imports: set[str] = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("import_statement", "import_from_statement"):
            module = compact(field_text(node, "module_name"))
            prefix = module + "." if module.strip(".") else module
            names = [field_text(name, "name") or text_of(name) for name in node.children_by_field_name("name")]
            imports.update(prefix + name for name in names or ["*"])
        elif node.type == "if_statement" and re.fullmatch(r"(\w+\.)?TYPE_CHECKING", field_text(node, "condition")):
            pending.extend(node.children_by_field_name("alternative"))
        elif node.type not in ("expression_statement", "return_statement", "parameters"):
            pending.extend(node.named_children)
    return FileImports(tuple(sorted(imports)))


class Resolver:
    """Looks where Python would: above the importer's own package, then in the repository's other projects."""

    def __init__(self, sources: Sources) -> None:
        self._files = sources.files
        self._modules = {  # a .py file wins over its stub
            posixpath.splitext(path)[0].removesuffix("/__init__"): path for path in reversed(list(sources.files))
        }
        self._packages = {posixpath.dirname(path) for path in sources.files if "/__init__." in path}
        folders = {folder for path in sources.files for folder in ancestors(path)}
        projects = [f for f in folders if any(sources.read(join(f, name)) is not None for name in _MANIFESTS)]
        roots = {join(project, name) for project in projects for name in _SOURCE_FOLDERS}
        self._installed: dict[str, list[str]] = defaultdict(list)
        for place in sorted(folders | self._modules.keys()):
            root, name = posixpath.split(place)
            if root in roots and (place in folders or posixpath.basename(root) == "src"):
                self._installed[name].append(place)

    def __call__(self, path: str) -> Iterator[str]:
        folders = list(ancestors(path))
        roots = [join(f, name) for f in folders if f not in self._packages for name in _SOURCE_FOLDERS]
        roots = [root for root in roots if root not in self._packages]
        for name in self._files[path].imports:
            parts = name.lstrip(".").split(".")
            dots = len(name) - len(name.lstrip("."))
            if dots:
                starts = folders[dots - 1 : dots]
            elif parts[0] in sys.stdlib_module_names:
                continue
            else:
                starts = [f"{root}/{parts[0]}".lstrip("/") for root in roots]
                starts += nearest(path, self._installed.get(parts[0], ()))
                parts = parts[1:]
            if target := next(filter(None, (self._deepest(start, parts) for start in starts)), None):
                yield target

    def _deepest(self, start: str, parts: list[str]) -> str | None:
        places = ("/".join([start, *parts[:count]]).lstrip("/") for count in range(len(parts), -1, -1))
        return next((self._modules[place] for place in places if place in self._modules), None)
