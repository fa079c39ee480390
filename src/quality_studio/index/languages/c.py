"""C. Its rules also cover the nodes that C++ adds, because a header may be in either language."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.imports import FamilyFiles, FileImports, sorted_names
from quality_studio.index.language import (
    DefinitionRules,
    Grammar,
    Head,
    ImportRules,
    Language,
    NodeContext,
    type_list,
)
from quality_studio.index.nodes import (
    child_of,
    children_of,
    compact,
    field_text,
    find_all,
    parts_of,
    text_of,
    words,
)
from quality_studio.index.paths import join
from quality_studio.index.resolvers.search_path import SearchPath

if TYPE_CHECKING:
    from tree_sitter import Node

_NAMES = words("identifier field_identifier type_identifier")
_TYPES = words("struct_specifier class_specifier union_specifier enum_specifier")
_STATEMENT_KEYWORDS = words("if else for while switch catch")


def _declarators(node: Node) -> list[Node]:
    """Returns the declarators nested in a declaration, from the outside in. The last is its name, if it has one."""
    chain = []
    declarator = node.child_by_field_name("declarator")
    while declarator:
        chain.append(declarator)
        if not declarator.type.endswith("declarator"):
            break
        declarator = _inner_declarator(declarator)
    return chain


def _inner_declarator(declarator: Node) -> Node | None:
    if inner := declarator.child_by_field_name("declarator"):
        return inner
    for part in parts_of(declarator):  # some declarators do not label what they hold
        if part.type.endswith(("declarator", "identifier", "_name")):
            return part
    return None


def _parameter_declarator(chain: list[Node]) -> Node | None:
    """Returns the declarator that holds the function's own parameters."""
    for declarator in reversed(chain):
        if declarator.type in ("function_declarator", "abstract_function_declarator"):
            return declarator
    return None


def _is_public(node: Node, context: NodeContext) -> bool:
    if context.owner.type not in _TYPES:
        return text_of(child_of(node, "storage_class_specifier")) != "static"
    if context.access:
        return context.access != "private"
    return context.owner.type != "class_specifier"


def _function(node: Node, context: NodeContext, has_overloads: bool) -> Head | None:
    body = node.child_by_field_name("body") or child_of(node, "try_statement")
    chain = _declarators(node)
    if body is None or not chain:
        return None
    scopes, name_node = _split_qualified_name(chain[-1])
    name = compact(text_of(name_node))
    if name_node.type == "operator_cast":
        name = name.partition("(")[0]
        chain = _declarators(name_node)
    declarator = _parameter_declarator(chain)
    if declarator is None:
        return _disguised_by_macro(node, name, body, chain[0])
    if name in _STATEMENT_KEYWORDS:
        return Head("function")
    qualified = ".".join(part for part in [*scopes, name] if part)
    variant = ""
    if context.outer.type == "template_declaration":  # templates can differ in nothing else
        variant = compact(field_text(context.outer, "parameters"))
    if has_overloads or name.isupper():  # a macro such as TEST(a, b) is told apart by its arguments
        variant += _overload(declarator)
    return Head("function", name, body, public=_is_public(node, context), qualified=qualified, variant=variant)


def _split_qualified_name(node: Node) -> tuple[list[str], Node]:
    """Returns `a` and `b`, and the node of `c`, for `a::b::c`."""
    scopes = []
    while node.type == "qualified_identifier":
        inner = node.child_by_field_name("name")
        if inner is None:
            break
        scopes.append(compact(field_text(node, "scope")))
        node = inner
    return scopes, node


def _disguised_by_macro(node: Node, name: str, body: Node, declarator: Node) -> Head:
    """Reads what a macro makes look like a function without parameters: `class API Name {`, `TEST(name) {`."""
    result_type = node.child_by_field_name("type")
    if declarator.type == "parenthesized_declarator":
        return Head("function", name, body, qualified=compact(text_of(result_type) + text_of(declarator)))
    if result_type and result_type.type in _TYPES:
        return Head("type", name, body, inside=[body])
    return Head("scope", inside=[body])


def _overload(declarator: Node) -> str:
    parameters = parts_of(declarator.child_by_field_name("parameters"))
    variant = type_list(_parameter_type(parameter) for parameter in parameters)
    for qualifier in children_of(declarator, "type_qualifier", "ref_qualifier"):
        variant += text_of(qualifier)
    return variant


def _parameter_type(parameter: Node) -> str:
    """Returns the parameter without its name and default."""
    start = parameter.start_byte
    code = parameter.text or b""
    if equals := child_of(parameter, "="):
        code = code[: equals.start_byte - start]
    chain = _declarators(parameter)
    if chain and chain[-1].type in _NAMES:
        name = chain[-1]
        code = code[: name.start_byte - start] + code[name.end_byte - start :]
    return code.decode("utf-8", "replace")


def _type(node: Node, context: NodeContext) -> Head | None:
    body = node.child_by_field_name("body")
    if body is None:
        return None
    name = compact(field_text(node, "name"))
    if not name and context.outer.type == "type_definition":
        chain = _declarators(context.outer)
        if chain:
            name = text_of(chain[-1])
    # It needs a variant, because a C function may have the name of a struct.
    return Head(
        "type", name, body, public=_is_public(node, context), qualified=name.replace("::", "."), variant="@type"
    )


def _namespace(node: Node, context: NodeContext) -> Head:
    name = compact(field_text(node, "name")).replace("::", ".")
    return Head("scope", name, public=bool(name))


def definition_rules(has_overloads: bool) -> DefinitionRules:
    def function(node: Node, context: NodeContext) -> Head | None:
        return _function(node, context, has_overloads)

    return DefinitionRules(
        readers={
            "struct_specifier": _type,
            "class_specifier": _type,
            "union_specifier": _type,
            "enum_specifier": _type,
            "function_definition": function,
            "namespace_definition": _namespace,
        },
        wrappers={"template_declaration", "friend_declaration", "type_definition", "linkage_specification"},
        opaque={"init_declarator", "parameter_list", "template_parameter_list", "enumerator_list", "lambda_expression"},
        access_labels={"access_specifier"},
    )


def _read_includes(root: Node) -> FileImports:
    """Records each include with its opening quote or bracket, which tells where to search."""
    includes = [field_text(node, "path").strip()[:-1] for node in find_all(root, {"preproc_include"})]
    return FileImports(imports=sorted_names(includes))


class _IncludeResolver:
    def __init__(self, family: FamilyFiles) -> None:
        self._files = family.files
        self._search_path = SearchPath(family.files)

    def resolve(self, path: str, facts: FileImports) -> Iterator[str]:
        for include in facts.imports:
            name = include[1:].replace("\\", "/")
            if include.startswith('"'):
                beside = join(posixpath.dirname(path), name)
                if beside in self._files:
                    yield beside
                    continue
            elif "/" not in name:
                # <time.h> is the system's, whatever the repository holds elsewhere than in an include folder.
                name = f"include/{name}"
            matches = self._search_path.find(path, name)
            if len(matches) == 1:
                yield matches[0]


LANGUAGE = Language(
    name="c",
    extensions=(".c",),
    grammar=Grammar("tree_sitter_c"),
    definitions=definition_rules(has_overloads=False),
    imports=ImportRules(read=_read_includes, resolver=_IncludeResolver),
    calls={"call_expression"},
)
