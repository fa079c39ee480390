"""Definitions in C#."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, always, named, type_list
from quality_studio.index.nodes import child_of, compact, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

TYPES = tuple(f"{kind}_declaration" for kind in ("class", "struct", "interface", "enum", "record", "delegate"))


def _modifiers(node: Node) -> set[str]:
    return {text_of(child) for child in node.children if child.type == "modifier"}


def _public(node: Node, place: Place) -> bool:
    modifiers = _modifiers(node)
    if place.owner.type == "interface_declaration" or node.type in TYPES:
        return "private" not in modifiers
    return bool(modifiers & {"public", "protected", "internal"})


def _type(node: Node, place: Place) -> Head:
    name = field_text(node, "name")
    qualified = name + compact(text_of(child_of(node, "type_parameter_list")))
    return Head("type", name, node.child_by_field_name("body"), _public(node, place), qualified)


def _member(node: Node, place: Place) -> Head:
    """A property, indexer or event is one function, with all of its accessors."""
    body = child_of(node, "block", "arrow_expression_clause", "accessor_list")
    if body is None or (body.type == "accessor_list" and not any(a.child_by_field_name("body") for a in body.children)):
        return Head("function")
    name = _name(node)
    qualified = compact(text_of(child_of(node, "explicit_interface_specifier"))) + name
    variant = compact(text_of(child_of(node, "type_parameter_list"))) + _parameter_types(node)
    if node.type == "constructor_declaration" and "static" in _modifiers(node):
        variant += "@static"
    return Head("function", name, body, _public(node, place), qualified, variant)


def _name(node: Node) -> str:
    match node.type:
        case "operator_declaration":
            return ("operator checked" if child_of(node, "checked") else "operator") + field_text(node, "operator")
        case "conversion_operator_declaration":
            return "operator " + compact(field_text(node, "type"))
        case "indexer_declaration":
            return "this[]"
        case "destructor_declaration":
            return "~" + field_text(node, "name")
    return field_text(node, "name")


def _parameter_types(node: Node) -> str:
    parameters = node.child_by_field_name("parameters")
    if parameters is None:
        return ""
    types = [
        " ".join([*sorted(_modifiers(parameter)), field_text(parameter, "type")])
        for parameter in parameters.children
        if parameter.type == "parameter"
    ]
    return type_list([*types, *map(text_of, parameters.children_by_field_name("type"))])  # `params` has no node


_MEMBERS = ("method", "constructor", "destructor", "operator", "conversion_operator", "property", "indexer", "event")
RULES = Rules(
    {
        **dict.fromkeys(TYPES, _type),
        **{f"{kind}_declaration": _member for kind in _MEMBERS},
        "local_function_statement": _member,
        "namespace_declaration": named("scope", always),
    },
    opaque={"field_declaration", "using_directive", "attribute_list", "lambda_expression", "base_list"},
)
