"""Definitions in C and C++."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.language import Head, Place, Rules, type_list
from quality_studio.index.nodes import child_of, compact, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_NAMES = frozenset({"identifier", "field_identifier", "type_identifier"})
_TYPES = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")
_CALLABLE = ("function_declarator", "abstract_function_declarator")
_STATEMENT_WORDS = frozenset({"if", "else", "for", "while", "switch", "catch"})


def _declarators(node: Node) -> list[Node]:
    """The declarators nested in a declaration, from the outside in. The last is its name, if it has one."""
    chain = []
    inner = node.child_by_field_name("declarator")
    while inner:
        chain.append(inner)
        if not inner.type.endswith("declarator"):
            break
        unlabelled = (part for part in parts_of(inner) if part.type.endswith(("declarator", "identifier", "_name")))
        inner = inner.child_by_field_name("declarator") or next(unlabelled, None)
    return chain


def _public(node: Node, place: Place) -> bool:
    if place.owner.type in _TYPES:
        return (place.access or ("private" if place.owner.type == "class_specifier" else "public")) != "private"
    return text_of(child_of(node, "storage_class_specifier")) != "static"


def _function(node: Node, place: Place, overloads: bool) -> Head | None:
    body = node.child_by_field_name("body") or child_of(node, "try_statement")
    chain = _declarators(node)
    if body is None or not chain:
        return None
    scopes, last = [], chain[-1]
    while last.type == "qualified_identifier" and (inner := last.child_by_field_name("name")):
        scopes.append(compact(field_text(last, "scope")))
        last = inner
    name = compact(text_of(last))
    if last.type == "operator_cast":
        name, chain = name.partition("(")[0], _declarators(last)
    call = next((declarator for declarator in reversed(chain) if declarator.type in _CALLABLE), None)
    if call is None:
        return _misread(node, name, body, chain[0])
    if name in _STATEMENT_WORDS:
        return Head("function")
    qualified = ".".join(filter(None, [*scopes, name]))
    variant = _overload(call) if overloads or name.isupper() else ""
    if place.outer.type == "template_declaration":  # templates can differ in nothing else
        variant = compact(field_text(place.outer, "parameters")) + variant
    return Head("function", name, body, _public(node, place), qualified, variant)


def _misread(node: Node, name: str, body: Node, declarator: Node) -> Head:
    """What macros make look like a function without parameters: `class API Name {`, `TEST(name) {`."""
    kind = node.child_by_field_name("type")
    if declarator.type == "parenthesized_declarator":
        return Head("function", name, body, qualified=compact(text_of(kind) + text_of(declarator)))
    return Head("type", name, body, inside=[body]) if kind and kind.type in _TYPES else Head("scope", inside=[body])


def _overload(call: Node) -> str:
    parameters = parts_of(call.child_by_field_name("parameters"))
    qualifiers = [text_of(child) for child in call.children if child.type in ("type_qualifier", "ref_qualifier")]
    return type_list(map(_parameter_type, parameters)) + "".join(qualifiers)


def _parameter_type(parameter: Node) -> str:
    """The parameter without its name and default."""
    start, code = parameter.start_byte, parameter.text or b""
    if equals := child_of(parameter, "="):
        code = code[: equals.start_byte - start]
    chain = _declarators(parameter)
    if chain and chain[-1].type in _NAMES:
        code = code[: chain[-1].start_byte - start] + code[chain[-1].end_byte - start :]
    return code.decode("utf-8", "replace")


def _type(node: Node, place: Place) -> Head | None:
    body = node.child_by_field_name("body")
    if body is None:
        return None
    name = compact(field_text(node, "name"))
    if not name and place.outer.type == "type_definition":
        name = "".join(map(text_of, _declarators(place.outer)[-1:]))
    # A C function may have the name of a struct.
    return Head("type", name, body, _public(node, place), name.replace("::", "."), "@type")


def _namespace(node: Node, place: Place) -> Head:
    name = compact(field_text(node, "name")).replace("::", ".")
    return Head("scope", name, public=bool(name))


def _rules(overloads: bool) -> Rules:
    return Rules(
        {
            **dict.fromkeys(_TYPES, _type),
            "function_definition": lambda node, place: _function(node, place, overloads),
            "namespace_definition": _namespace,
        },
        wrappers={"template_declaration", "friend_declaration", "type_definition", "linkage_specification"},
        opaque={"init_declarator", "parameter_list", "template_parameter_list", "enumerator_list", "lambda_expression"},
        access_labels={"access_specifier"},
    )


C_RULES = _rules(overloads=False)
CPP_RULES = _rules(overloads=True)
