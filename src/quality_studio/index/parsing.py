"""Which language a file is in, and its syntax tree. Tree-sitter is loaded on first use only."""

from __future__ import annotations

import posixpath
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from quality_studio.index.languages import language_of

if TYPE_CHECKING:
    from tree_sitter import Language, Tree

# A second grammar to try on a file with errors. That of TSX reads most Flow annotations.
_DIALECTS = {".h": "c", ".js": "tsx", ".jsx": "tsx"}
# Package and entry point, where they are not tree_sitter_<language>.language.
_LOADERS = {
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php"),
}


def source_bytes(text: str) -> bytes:
    """The bytes that a tree's offsets refer to. Each code point stays one character, a lone surrogate too."""
    return text.encode("utf-8", "replace")


def parse(path: str, text: str) -> Tree | None:
    """The syntax tree, with error nodes where the text is broken; None for a language without a grammar."""
    language = language_of(path)
    if language is None:
        return None
    source = source_bytes(text)
    tree = _parse(language, source)
    if tree.root_node.has_error and (dialect := _DIALECTS.get(posixpath.splitext(path)[1].lower())):
        return min(tree, _parse(dialect, source), key=_damage)
    return tree


def _damage(tree: Tree) -> int:
    """How many bytes the parser could not place."""
    total, pending = 0, [tree.root_node]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            total += 1 + node.end_byte - node.start_byte
        elif node.has_error:
            pending += node.children
    return total


def _parse(language: str, source: bytes) -> Tree:
    from tree_sitter import Parser

    return Parser(_grammar(language)).parse(source)  # a parser per call: threads cannot share one


@cache
def _grammar(language: str) -> Language:
    from tree_sitter import Language

    package, entry = _LOADERS.get(language, (language, "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), entry)())
