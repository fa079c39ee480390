"""Definitions in JavaScript and TypeScript."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, always, named
from quality_studio.index.nodes import child_of, compact, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_CASTS = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"})
_EXPORT_TARGET = re.compile(r"(module\.)?exports\b\.?")
_TIMERS = frozenset({"setTimeout", "setInterval", "setImmediate", "requestAnimationFrame"})
# The fields that hold the name and the value, by the type of node that binds one to the other.
_BINDINGS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "pair": ("key", "value"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
}


def _public(node: Node, place: Place) -> bool | None:
    is_private = text_of(child_of(node, "accessibility_modifier")) == "private"
    return False if is_private or child_of(node, "private_property_identifier") else None


def _variant(node: Node) -> str:
    return "".join(f"@{child.type}" for child in node.children if child.type in ("static", "get", "set"))


def _method(node: Node, place: Place) -> Head:
    name = field_text(node, "name").strip("'\"")
    return Head("function", name, node.child_by_field_name("body"), _public(node, place), variant=_variant(node))


def _function_expression(node: Node, place: Place) -> Head:
    return Head("function", field_text(node, "name"), node.child_by_field_name("body"), None)


def _binding(node: Node, place: Place) -> Head | None:
    target, value = (node.child_by_field_name(field) for field in _BINDINGS[node.type])
    if target is None or target.type.endswith("_pattern"):
        return None
    value = _value(value)
    name, public = compact(text_of(target)).strip("'\""), _public(node, place)
    if node.type == "assignment_expression":
        if export := _EXPORT_TARGET.match(name):
            name, public = name[export.end() :] or (value and field_text(value, "name")) or "exports", True
        elif "." in name:
            public = True
    return _bound(name, value, public, _variant(node))


def _export(node: Node, place: Place) -> Head | None:
    value = _value(node.child_by_field_name("value"))
    return _bound((value and field_text(value, "name")) or "default", value, True, "")


def _bound(qualified: str, value: Node | None, public: bool | None, variant: str) -> Head | None:
    """What it defines to give a value that name."""
    if value is None:
        return None
    name = qualified.rpartition(".")[2] or qualified
    if function := _function_in(value):
        return Head("function", name, function.child_by_field_name("body"), public, qualified, variant)
    if value.type == "class" and (body := value.child_by_field_name("body")):
        return Head("type", name, body, public, qualified, variant, inside=[body])
    return Head("scope", name, None, public, qualified, inside=[value])


def _value(node: Node | None) -> Node | None:
    """The expression without parentheses, casts and further assignments."""
    while node and (node.type in _CASTS or node.type == "assignment_expression"):
        node = next(iter(parts_of(node)), None) if node.type in _CASTS else node.child_by_field_name("right")
    return node


def _function_in(value: Node | None) -> Node | None:
    """The function that a value is, also under calls that decorate it, like `memo(forwardRef(() => ...))`."""
    while value and value.type == "call_expression":
        callee = value.child_by_field_name("function")
        if callee is None or callee.type not in ("identifier", "member_expression") or callee.descendant_count > 4:
            return None
        if not text_of(callee).removeprefix("React.").isidentifier() or text_of(callee) in _TIMERS:
            return None
        value = _value(next(iter(parts_of(value.child_by_field_name("arguments"))), None))
    return value if value and value.type in _FUNCTIONS else None


def _module_wrapper(node: Node, place: Place) -> Head | None:
    """A function called at once, or handed to a UMD or AMD loader, is the file's real top level."""
    callee = _value(node.child_by_field_name("function"))
    if callee and callee.type == "member_expression" and field_text(callee, "property") in ("call", "apply"):
        callee = _value(callee.child_by_field_name("object"))
    if callee is None or not (callee.type in _FUNCTIONS or (callee.type == "identifier" and callee.text == b"define")):
        return None
    values = [callee, *map(_value, parts_of(node.child_by_field_name("arguments")))]
    bodies = [v.child_by_field_name("body") if v.type in _FUNCTIONS else v for v in values if v]
    return Head("scope", inside=[body for body in bodies if body])


def _exports(root: Node) -> set[str]:
    names: set[str] = set()
    for statement in root.named_children:
        assignment = child_of(statement, "assignment_expression")
        if statement.type == "export_statement" and not statement.child_by_field_name("source"):
            value = child_of(statement, "export_clause", "identifier", "object")
        elif assignment and _EXPORT_TARGET.match(field_text(assignment, "left")):
            value = _value(assignment)
        else:
            continue
        listed = parts_of(value) if value and value.type in ("export_clause", "object") else [value] if value else []
        names.update(field_text(item, "name") or field_text(item, "value") or text_of(item) for item in listed)
    return names


RULES = Rules(
    {
        **dict.fromkeys(_BINDINGS, _binding),
        **dict.fromkeys(_FUNCTIONS, _function_expression),
        **dict.fromkeys(("function_declaration", "generator_function_declaration"), named("function", _public)),
        **dict.fromkeys(("class_declaration", "abstract_class_declaration", "class"), named("type", _public)),
        "enum_declaration": named("type", _public),
        # These may share their name with a class or function.
        "interface_declaration": named("type", _public, "@interface"),
        "type_alias_declaration": named("type", _public, "@type"),
        "internal_module": named("type", _public, "@namespace"),
        "module": named("type", always, "@namespace"),
        "method_definition": _method,
        "export_statement": _export,
        "call_expression": _module_wrapper,
    },
    wrappers={
        "export_statement",
        "lexical_declaration",
        "variable_declaration",
        "expression_statement",
        "ambient_declaration",
    },
    opaque={"import_statement", "interface_body", "object_type", "decorator", "string", "jsx_element"},
    exports=_exports,
)
