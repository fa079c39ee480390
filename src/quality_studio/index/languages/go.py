"""Definitions in Go."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, named
from quality_studio.index.nodes import child_of, field_text, parts_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _public(node: Node, place: Place) -> bool:
    return field_text(node, "name")[:1].isupper()


def _method(node: Node, place: Place) -> Head | None:
    body = node.child_by_field_name("body")
    receiver = child_of(node.child_by_field_name("receiver"), "parameter_declaration")
    if body is None or receiver is None:
        return None
    name, owner = field_text(node, "name"), field_text(receiver, "type").partition("[")[0].strip("*() ")
    return Head("function", name, body, _public(node, place), f"{owner}.{name}")


def _variable(node: Node, place: Place) -> Head | None:
    values = parts_of(node.child_by_field_name("value"))
    if [value.type for value in values] != ["func_literal"]:
        return None
    return Head("function", field_text(node, "name"), values[0].child_by_field_name("body"), _public(node, place))


RULES = Rules(
    {
        "function_declaration": named("function", _public),
        "method_declaration": _method,
        "var_spec": _variable,
        **dict.fromkeys(("type_spec", "type_alias"), named("type", _public)),
    },
    wrappers={"type_declaration", "var_declaration"},
    opaque={"var_spec", "const_declaration", "import_declaration", "struct_type", "interface_type", "func_literal"},
)

_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)


def module_path(go_mod: str | None) -> str | None:
    found = _MODULE.search(go_mod or "")
    return found[1] if found else None
