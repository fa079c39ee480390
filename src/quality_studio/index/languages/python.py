"""Definitions in Python."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, type_list
from quality_studio.index.nodes import child_of, compact, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_ACCESSOR = re.compile(r"@[\w.]+\.(getter|setter|deleter|expression)")
_OVERLOAD = re.compile(r"@(\w+\.)?overload")
_REGISTER = re.compile(r"@[\w.]+\.register\b")


def _public(node: Node, place: Place) -> bool:
    name = field_text(node, "name")
    return not name.startswith("_") or (name.startswith("__") and name.endswith("__"))


def _function(node: Node, place: Place) -> Head:
    name = field_text(node, "name")
    return Head("function", name, child_of(node, ":"), _public(node, place), variant=_variant(name, node, place))


def _variant(name: str, node: Node, place: Place) -> str:
    """What lets a function share its name on purpose."""
    decorators = [compact("@" + text_of(c.named_child(0))) for c in place.outer.children if c.type == "decorator"]
    for decorator in decorators:
        if accessor := _ACCESSOR.fullmatch(decorator):
            return f"@{accessor[1]}"
        if _OVERLOAD.fullmatch(decorator):
            return "@overload" + _parameter_types(node)
        if name == "_" and _REGISTER.match(decorator):
            return decorator + _parameter_types(node)
    return decorators[0] if name == "_" and decorators else ""


def _parameter_types(node: Node) -> str:
    return type_list(field_text(p, "type") or text_of(p) for p in parts_of(node.child_by_field_name("parameters")))


def _class(node: Node, place: Place) -> Head:
    return Head("type", field_text(node, "name"), child_of(node, ":"), _public(node, place))


RULES = Rules(
    {"function_definition": _function, "class_definition": _class},
    wrappers={"decorated_definition"},
    opaque={"expression_statement", "import_statement", "import_from_statement", "decorator"},
    comments_document=False,
)
