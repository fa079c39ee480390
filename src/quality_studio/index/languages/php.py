"""Definitions in PHP."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, always, named
from quality_studio.index.nodes import child_of, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

TYPES = tuple(f"{kind}_declaration" for kind in ("class", "interface", "trait", "enum"))
_CLOSURES = ("anonymous_function", "arrow_function")


def _public(node: Node, place: Place) -> bool:
    return text_of(child_of(node, "visibility_modifier")).lower() != "private"


def _assignment(node: Node, place: Place) -> Head | None:
    closure = child_of(node, *_CLOSURES)
    return Head("function", field_text(node, "left"), closure.child_by_field_name("body")) if closure else None


def _hooked_property(node: Node, place: Place) -> Head | None:
    hooks = child_of(node, "property_hook_list")
    if not any(hook.child_by_field_name("body") for hook in parts_of(hooks)):
        return None
    name = text_of(child_of(child_of(node, "property_element"), "variable_name"))
    return Head("function", name, hooks, _public(node, place))


RULES = Rules(
    {
        **dict.fromkeys(TYPES, named("type", always)),
        **dict.fromkeys(("function_definition", "method_declaration"), named("function", _public)),
        "namespace_definition": named("scope", always),
        "assignment_expression": _assignment,
        "property_declaration": _hooked_property,
    },
    wrappers={"expression_statement"},
    opaque={*_CLOSURES, "namespace_use_declaration", "array_creation_expression"},
)
