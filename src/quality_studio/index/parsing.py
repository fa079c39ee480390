"""Turns text into a syntax tree. Tree-sitter and each grammar are loaded on first use only."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from quality_studio.index.languages import extension_of, find_language

if TYPE_CHECKING:
    import tree_sitter

    from quality_studio.index.language import Grammar


def source_bytes(text: str) -> bytes:
    """Returns the bytes that a tree's offsets refer to. Each code point stays one character, a lone surrogate too."""
    return text.encode("utf-8", "replace")


def parse(path: str, text: str) -> tree_sitter.Tree | None:
    """Returns the syntax tree, with error nodes where the text is broken, or None for an unknown language."""
    language = find_language(path)
    if language is None:
        return None
    source = source_bytes(text)
    tree = _parse_with(language.grammar, source)
    fallback = language.fallback_grammars.get(extension_of(path))
    if fallback and tree.root_node.has_error:
        return min(tree, _parse_with(fallback, source), key=_unparsed_bytes)
    return tree


def _unparsed_bytes(tree: tree_sitter.Tree) -> int:
    total = 0
    pending = [tree.root_node]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            total += 1 + node.end_byte - node.start_byte
        elif node.has_error:
            pending += node.children
    return total


def _parse_with(grammar: Grammar, source: bytes) -> tree_sitter.Tree:
    import tree_sitter

    return tree_sitter.Parser(_load(grammar)).parse(source)  # a parser per call: threads cannot share one


@cache
def _load(grammar: Grammar) -> tree_sitter.Language:
    import tree_sitter

    entry_point = getattr(import_module(grammar.package), grammar.function)
    return tree_sitter.Language(entry_point())
