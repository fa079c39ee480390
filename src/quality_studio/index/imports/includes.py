"""Imports in C, C++ and Ruby, which name a file on a search path."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join, nearest
from quality_studio.index.nodes import child_of, field_text, find_all, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def extract_c(root: Node) -> FileImports:
    """Each import keeps its opening quote or bracket."""
    return FileImports(tuple(sorted({field_text(n, "path").strip()[:-1] for n in find_all(root, {"preproc_include"})})))


def extract_ruby(root: Node) -> FileImports:
    imports = set()
    for call in find_all(root, {"call"}):
        method = field_text(call, "method")
        if method in ("require", "require_relative", "autoload"):
            name = text_of(child_of(call.child_by_field_name("arguments"), "string"))[1:-1].removesuffix(".rb")
            imports.add(("./" if method == "require_relative" else "") + name + ".rb")
    return FileImports(tuple(sorted(imports)))


class _SearchPath:
    def __init__(self, sources: Sources) -> None:
        self._files = sources.files
        self._endings: dict[str, list[str]] = defaultdict(list)
        for path in sources.files:
            for folder in ancestors(path):
                self._endings[path.removeprefix(folder).lstrip("/")].append(path)


class CResolver(_SearchPath):
    def __call__(self, path: str) -> Iterator[str]:
        for entry in self._files[path].imports:
            quoted, name = entry.startswith('"'), entry[1:].replace("\\", "/")
            if quoted and (beside := join(posixpath.dirname(path), name)) in self._files:
                yield beside
                continue
            # <time.h> is the system's, whatever the repository holds elsewhere than in an include folder.
            found = nearest(path, self._endings.get(name if quoted or "/" in name else f"include/{name}", ()))
            if len(found) == 1:
                yield found[0]


class RubyResolver(_SearchPath):
    def __call__(self, path: str) -> Iterator[str]:
        for name in self._files[path].imports:
            if not name.startswith("."):
                yield from nearest(path, self._endings.get(f"lib/{name}", ()))[:1]
            elif (beside := join(posixpath.dirname(path), name)) in self._files:
                yield beside
