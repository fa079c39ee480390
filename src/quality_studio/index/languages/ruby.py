"""Definitions in Ruby."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules
from quality_studio.index.nodes import child_of, field_text

if TYPE_CHECKING:
    from tree_sitter import Node


def _header_end(node: Node) -> Node | None:
    return child_of(node, "comment", "body_statement", "=", "end")


def _method(node: Node, place: Place) -> Head:
    name, receiver = field_text(node, "name"), field_text(node, "object")
    access = field_text(place.outer, "method") or ("" if receiver else place.access)
    qualified = f"{receiver}.{name}" if receiver else name
    return Head("function", name, _header_end(node), not access.startswith("private"), qualified)


def _type(node: Node, place: Place) -> Head:
    qualified = field_text(node, "name").removeprefix("::").replace("::", ".")
    return Head("type", qualified.rpartition(".")[2], _header_end(node), True, qualified)


RULES = Rules(
    {
        **dict.fromkeys(("method", "singleton_method"), _method),
        **dict.fromkeys(("class", "module"), _type),
        "singleton_class": lambda node, place: Head("scope", field_text(node, "value")),
        "assignment": lambda node, place: Head("scope", field_text(node, "left")),  # Point = Struct.new do ... end
    },
    wrappers={"call", "argument_list"},  # private def ...
    opaque={"string", "array", "hash", "lambda"},
    access_labels={"identifier"},
)
