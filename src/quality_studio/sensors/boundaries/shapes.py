"""Calls, members, lists and annotations, read alike in every grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from quality_studio.index.nodes import child_of, field_text, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


VERBS = words("get post put patch delete head options trace")
CALLS = words("call call_expression invocation_expression method_invocation new_expression object_creation_expression")
NAMES = words("identifier shorthand_property_identifier type_identifier package_identifier this")
FUNCTIONS = words(
    "function_definition lambda function_declaration function_expression arrow_function method_definition "
    "method_declaration func_literal lambda_expression local_function_statement constructor_declaration"
)
CLASSES = words(
    "class_definition class_declaration abstract_class_declaration interface_declaration object_declaration "
    "enum_declaration"
)
OBJECTS = words("object dictionary composite_literal")
_MEMBERS = words(
    "attribute member_expression member_access_expression selector_expression field_access navigation_expression "
    "qualified_type"
)
_LISTS = words("list tuple set array element_value_array_initializer collection_literal collection_expression")
_WRAPPERS = words(
    "parenthesized_expression await await_expression as_expression satisfies_expression non_null_expression "
    "literal_element collection_element expression_element pointer_type type type_annotation expression_list "
    "spread_element list_splat"
)
_ARGUMENTS = ("arguments", "argument_list", "value_arguments", "annotation_argument_list", "attribute_argument_list")
_ARGUMENT = words("argument attribute_argument value_argument keyword_argument element_value_pair")
_MARKS = words("decorator annotation marker_annotation attribute")


class Call(NamedTuple):
    """A call, or a decorator, annotation or attribute with or without arguments."""

    node: Node
    callee: Node
    receiver: Node | None
    name: str
    args: list[Node]
    named: dict[str, Node]

    def arg(self, position: int | None, *names: str) -> Node | None:
        given = self.args[position] if position is not None and position < len(self.args) else None
        return next((self.named[name] for name in names if name in self.named), given)

    @property
    def line(self) -> int:
        """That of its name, which in a chain is not where the expression starts."""
        return self.callee.end_point[0] + 1


def bare(node: Node) -> Node:
    """Without parentheses, casts and the like."""
    while (node.type in _WRAPPERS or (node.type == "unary_expression" and child_of(node, "&"))) and parts_of(node):
        node = parts_of(node)[0]
    return node


def member(node: Node) -> tuple[Node, str] | None:
    if node.type not in _MEMBERS or len(parts := parts_of(node)) < 2:
        return None
    return parts[0], text_of(parts[-1]).partition("<")[0]


def call_of(node: Node | None) -> Call | None:
    return _call(bare(node)) if node and bare(node).type in CALLS else None


def _call(node: Node) -> Call:
    parts = parts_of(node) or [node]
    callee = node.child_by_field_name("name") or bare(parts[0])
    receiver, name = member(callee) or (node.child_by_field_name("object"), text_of(callee).partition("<")[0])
    call = Call(node, callee, receiver, name.rpartition(".")[2][:200], [], {})
    for argument in parts_of(child_of(node, *_ARGUMENTS)):
        inner = parts_of(argument) if argument.type in _ARGUMENT else [argument]
        if argument.type == "attribute_argument" and inner and inner[0].type == "assignment_expression":
            inner = parts_of(inner[0])
        if len(inner) == 2:
            call.named[text_of(inner[0])] = inner[1]
        else:
            call.args.extend(inner[:1])
    return call


def marks_in(nodes: list[Node]) -> list[Call]:
    """The decorators, annotations and attributes among the nodes."""
    marks = []
    for node in nodes:
        inner = parts_of(node)
        if node.type in ("modifiers", "attribute_list"):
            marks += marks_in(inner)
        elif node.type == "annotated_expression" and inner:
            # The Kotlin grammar reads some annotations of a class as an expression before it.
            own = marks_in(inner[:1])
            if own and inner[-1].type == "parenthesized_expression":
                own[0].args.extend(parts_of(inner[-1]))
            marks += own + marks_in(inner[1:])
        elif node.type in _MARKS and inner:
            is_call = inner[0].type in CALLS or inner[0].type == "constructor_invocation"
            mark = _call(inner[0] if is_call else node)
            marks.append(mark._replace(name=mark.name.removesuffix("Attribute")))
    return marks


def elements(node: Node) -> list[Node] | None:
    """The items of a list literal."""
    if node.type.endswith("array_creation_expression"):
        return parts_of(child_of(node, "initializer_expression"))
    if node.type == "composite_literal" and child_of(node, "slice_type"):
        return [bare(item) for item in parts_of(node.child_by_field_name("body"))]
    if (call := call_of(node)) and call.name == "arrayOf":
        return call.args
    return [bare(item) for item in parts_of(node)] if node.type in _LISTS else None


def fields(node: Node | None) -> dict[str, Node]:
    """The entries of an object, dictionary or struct literal."""
    if node is None or node.type not in OBJECTS:
        return {}
    pairs = [parts_of(pair) or [pair] for pair in parts_of(node.child_by_field_name("body") or node)]
    return {text_of(pair[0]).strip("\"'"): bare(pair[-1]) for pair in pairs}


def brief(node: Node | None) -> str:
    """The code on one short line."""
    text = " ".join(text_of(node).split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return text if len(text) <= 120 else text[:117] + "..."


def handler_name(node: Node | None) -> str | None:
    """None for a function without a name, so that editing its body changes no boundary."""
    for _ in range(8):
        if node is None:
            break
        node = bare(node)
        if (call := call_of(node)) is None:
            is_name = node.type in NAMES or member(node)
            return brief(node) if is_name and "{" not in brief(node) else field_text(node, "name") or None
        node = call.args[-1] if call.args else call.callee
    return None
