"""Small readers of syntax nodes. None recurses, and none asks for a parent or sibling, which costs a search."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
_SPACE_AT_PUNCTUATION = re.compile(r"(?<!\w) | (?!\w)")


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def child_of(node: Node | None, *types: str) -> Node | None:
    """The first child that has one of the types."""
    return next((child for child in node.children if child.type in types), None) if node else None


def parts_of(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def compact(code: str) -> str:
    """The code without the spacing that a formatter may change."""
    return _SPACE_AT_PUNCTUATION.sub("", " ".join(code.split()))


def find_all(root: Node, types: Container[str]) -> Iterator[Node]:
    """Every named node of those types at or below `root`, in source order."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        pending.extend(reversed(node.named_children))
