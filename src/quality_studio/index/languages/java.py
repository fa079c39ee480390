"""Definitions in Java."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, named, type_list
from quality_studio.index.nodes import child_of, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

TYPES = tuple(f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type"))


def _public(node: Node, place: Place) -> bool:
    return child_of(child_of(node, "modifiers"), "private") is None


def _method(node: Node, place: Place) -> Head:
    body = node.child_by_field_name("body")
    if body is None:
        return Head("function")
    parameters = node.child_by_field_name("parameters")
    variant = type_list(map(_parameter_type, parts_of(parameters))) if parameters else "@compact"
    return Head("function", field_text(node, "name"), body, _public(node, place), variant=variant)


def _parameter_type(parameter: Node) -> str:
    if parameter.type == "spread_parameter":
        return text_of(next((part for part in parts_of(parameter) if part.type != "modifiers"), None)) + "..."
    return field_text(parameter, "type") + field_text(parameter, "dimensions")


RULES = Rules(
    {
        **dict.fromkeys(TYPES, named("type", _public)),
        **{f"{kind}_declaration": _method for kind in ("method", "constructor", "compact_constructor")},
        # The methods of an anonymous class go by the constant or field that holds it.
        **dict.fromkeys(("enum_constant", "variable_declarator"), named("scope", lambda node, place: False)),
    },
    opaque={"import_declaration", "modifiers", "lambda_expression"},
)
