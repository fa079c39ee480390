"""Kotlin."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.language import (
    DefinitionRules,
    Grammar,
    Head,
    ImportRules,
    Language,
    NodeContext,
    type_list,
)
from quality_studio.index.languages import java
from quality_studio.index.nodes import (
    child_of,
    children_of,
    compact,
    field_text,
    parts_of,
    text_of,
)
from quality_studio.index.resolvers.namespaces import NamespaceResolver

if TYPE_CHECKING:
    from tree_sitter import Node


def _is_public(node: Node) -> bool:
    return text_of(child_of(child_of(node, "modifiers"), "visibility_modifier")) != "private"


def _type(node: Node, context: NodeContext) -> Head:
    name = field_text(node, "name")
    if not name and node.type == "companion_object":
        name = "Companion"
    return Head("type", name, child_of(node, "class_body", "enum_class_body"), public=_is_public(node))


def _function(node: Node, context: NodeContext) -> Head:
    body = child_of(node, "function_body", "block")
    if body is None:
        return Head("function")
    types = []
    for parameter in parts_of(child_of(node, "function_value_parameters")):
        if parameter.type == "parameter":
            types.append(text_of(parameter).partition(":")[2])
    variant = compact(text_of(child_of(node, "type_parameters"))) + type_list(types)
    name = node.child_by_field_name("name")
    if name is None:
        return Head("function", "constructor", body, public=_is_public(node), variant=variant)
    qualified = _with_receiver(node, name)
    return Head("function", text_of(name), body, public=_is_public(node), qualified=qualified, variant=variant)


def _property(node: Node, context: NodeContext) -> Head | None:
    """Reads a property that has code as one function, with all of its accessors."""
    name = child_of(child_of(node, "variable_declaration"), "identifier")
    if name is None:
        return None
    qualified = _with_receiver(node, name)
    if body := _property_body(node):
        return Head("function", text_of(name), body, public=_is_public(node), qualified=qualified)
    return Head("scope", text_of(name), public=_is_public(node), qualified=qualified)


def _property_body(node: Node) -> Node | None:
    for accessor in children_of(node, "getter", "setter"):
        if child_of(accessor, "function_body"):
            return accessor
    return child_of(node, "lambda_literal", "anonymous_function")


def _with_receiver(node: Node, name: Node) -> str:
    """Returns the name, and before it the type that an extension function or property extends."""
    receiver = child_of(node, "user_type", "nullable_type", "parenthesized_type")
    if receiver and receiver.end_byte <= name.start_byte:
        return f"{compact(text_of(receiver))}.{text_of(name)}"
    return text_of(name)


def _initializer(node: Node, context: NodeContext) -> Head:
    return Head("function", "init", child_of(node, "block"), public=False)


def _enum_entry(node: Node, context: NodeContext) -> Head:
    return Head("scope", text_of(child_of(node, "identifier")))


LANGUAGE = Language(
    name="kotlin",
    extensions=(".kt", ".kts"),
    grammar=Grammar("tree_sitter_kotlin"),
    definitions=DefinitionRules(
        readers={
            "class_declaration": _type,
            "object_declaration": _type,
            "companion_object": _type,
            "function_declaration": _function,
            "secondary_constructor": _function,
            "property_declaration": _property,
            "anonymous_initializer": _initializer,
            "enum_entry": _enum_entry,
        },
        opaque={"import", "modifiers", "lambda_literal", "anonymous_function"},
    ),
    imports=ImportRules(read=java.read_jvm_imports, resolver=NamespaceResolver, cycles_are_normal_in=(".kt",)),
    member_of="jvm",
    calls={"call_expression", "constructor_invocation"},
    constructors=("constructor",),
    name_in_string=re.compile(r"(?<!\\)\$(\w+)"),
)
