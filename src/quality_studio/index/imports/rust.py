"""Imports in Rust: `mod` and `use` within one crate, by the usual layout of files."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports.sources import FileImports, Sources, ancestors, join
from quality_studio.index.nodes import compact, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")


def extract(root: Node) -> FileImports:
    """Paths are given as from the file's own module, also those written in an inline one."""
    imports: set[str] = set()
    pending: list[tuple[Node, tuple[str, ...]]] = [(root, ())]
    while pending:
        node, inline = pending.pop()
        if node.type == "use_declaration":
            imports.update(p if p.startswith("crate::") else "::".join((*inline, p)) for p in _used(node))
        elif node.type == "mod_item" and not node.child_by_field_name("body"):
            imports.add("::".join((*inline, field_text(node, "name"))))
        else:
            inline += (field_text(node, "name"),) if node.type == "mod_item" else ()
            pending += [(child, inline) for child in node.named_children]
    return FileImports(tuple(sorted(imports)))


def _used(declaration: Node) -> Iterator[str]:
    pending = [(part, "") for part in parts_of(declaration)[-1:]]
    while pending:
        node, prefix = pending.pop()
        if node.type == "scoped_use_list":
            pending += [(part, f"{prefix}{field_text(node, 'path')}::") for part in parts_of(node)[-1:]]
        elif node.type == "use_list":
            pending += [(part, prefix) for part in parts_of(node)]
        else:
            yield prefix + compact(field_text(node, "path") if node.type == "use_as_clause" else text_of(node))


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._files = sources.files
        self._modules = {_module(path): path for path in reversed(list(sources.files))}  # lib.rs wins over main.rs

    def __call__(self, path: str) -> Iterator[str]:
        crate = next((f for f in ancestors(path) if any(join(f, n) in self._files for n in _FOLDER_OWNERS[1:])), None)
        for name in self._files[path].imports:
            place = _module(path)
            for part in name.split("::"):
                if part == "crate" and crate is not None:
                    place = crate
                elif part != "self":
                    place = join(place, ".." if part == "super" else part)
            if module := next((self._modules[p] for p in (place, *ancestors(place)) if p in self._modules), None):
                yield module


def _module(path: str) -> str:
    folder, name = posixpath.split(path)
    return folder if name in _FOLDER_OWNERS else posixpath.splitext(path)[0]
