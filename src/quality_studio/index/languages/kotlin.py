"""Definitions in Kotlin."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, type_list
from quality_studio.index.nodes import child_of, compact, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_RECEIVERS = ("user_type", "nullable_type", "parenthesized_type")


def _public(node: Node, place: Place) -> bool:
    return text_of(child_of(child_of(node, "modifiers"), "visibility_modifier")) != "private"


def _type(node: Node, place: Place) -> Head:
    name = field_text(node, "name") or ("Companion" if node.type == "companion_object" else "")
    return Head("type", name, child_of(node, "class_body", "enum_class_body"), _public(node, place))


def _function(node: Node, place: Place) -> Head:
    body = child_of(node, "function_body", "block")
    if body is None:
        return Head("function")
    name = node.child_by_field_name("name")
    parameters = [p for p in parts_of(child_of(node, "function_value_parameters")) if p.type == "parameter"]
    variant = type_list(text_of(parameter).partition(":")[2] for parameter in parameters)
    variant = compact(text_of(child_of(node, "type_parameters"))) + variant
    if name is None:
        return Head("function", "constructor", body, _public(node, place), variant=variant)
    return Head("function", text_of(name), body, _public(node, place), _qualified(node, name), variant)


def _property(node: Node, place: Place) -> Head | None:
    """A property is one function, with all of its accessors."""
    name = child_of(child_of(node, "variable_declaration"), "identifier")
    if name is None:
        return None
    accessors = [c for c in node.children if c.type in ("getter", "setter") and child_of(c, "function_body")]
    literal = child_of(node, "lambda_literal", "anonymous_function")
    body = accessors[0] if accessors else literal
    return Head("function" if body else "scope", text_of(name), body, _public(node, place), _qualified(node, name))


def _qualified(node: Node, name: Node) -> str:
    receiver = child_of(node, *_RECEIVERS)
    is_extension = receiver is not None and receiver.end_byte <= name.start_byte
    return f"{compact(text_of(receiver))}.{text_of(name)}" if is_extension else text_of(name)


RULES = Rules(
    {
        **dict.fromkeys(("class_declaration", "object_declaration", "companion_object"), _type),
        **dict.fromkeys(("function_declaration", "secondary_constructor"), _function),
        "property_declaration": _property,
        "anonymous_initializer": lambda node, place: Head("function", "init", child_of(node, "block"), False),
        "enum_entry": lambda node, place: Head("scope", text_of(child_of(node, "identifier"))),
    },
    opaque={"import", "modifiers", "lambda_literal", "anonymous_function"},
)
