"""Small readers of syntax nodes. None recurses, and none asks for a parent or sibling, which costs a search."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
_SPACE_AT_PUNCTUATION = re.compile(r"(?<!\w) | (?!\w)")


def words(text: str) -> frozenset[str]:
    """Returns the words of a text. It keeps long tables of node types and names short."""
    return frozenset(text.split())


def text_of(node: Node | None) -> str:
    if node is None:
        return ""
    return (node.text or b"").decode("utf-8", "replace")


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def line_of(node: Node) -> int:
    """Returns the line on which the node starts, counted from 1."""
    return node.start_point[0] + 1


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def child_of(node: Node | None, *types: str) -> Node | None:
    """Returns the first child that has one of the types."""
    if node is not None:
        for child in node.children:
            if child.type in types:
                return child
    return None


def children_of(node: Node, *types: str) -> list[Node]:
    """Returns all children that have one of the types."""
    return [child for child in node.children if child.type in types]


def parts_of(node: Node | None) -> list[Node]:
    """Returns the named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in COMMENTS]


def first_part(node: Node | None) -> Node | None:
    parts = parts_of(node)
    return parts[0] if parts else None


def last_part(node: Node | None) -> Node | None:
    parts = parts_of(node)
    return parts[-1] if parts else None


def compact(code: str) -> str:
    """Returns the code without the spacing that a formatter may change."""
    return _SPACE_AT_PUNCTUATION.sub("", " ".join(code.split()))


def short_code(node: Node | None) -> str:
    """Returns the node's code on one line of at most 120 characters."""
    text = " ".join(text_of(node).split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    if len(text) > 120:
        return text[:117] + "..."
    return text


def name_and_alias(node: Node) -> tuple[str, str]:
    """Returns the two names of `a as b` or `a: b`. A plain name is its own alias."""
    parts = parts_of(node)
    if not parts or node.type == "dotted_name":
        return text_of(node), text_of(node)
    return text_of(parts[0]), text_of(parts[-1])


def find_all(root: Node, types: Container[str]) -> Iterator[Node]:
    """Yields every named node of those types at or below `root`, in source order."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        pending.extend(reversed(node.named_children))
