"""The names that a stretch of code calls."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from quality_studio.index.nodes import parts_of, text_of
from quality_studio.index.parsing import parse, source_bytes

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = frozenset(
    {
        *("call", "call_expression", "invocation_expression", "method_invocation", "macro_invocation"),
        *("function_call_expression", "member_call_expression", "nullsafe_member_call_expression"),
        *("scoped_call_expression", "new_expression", "object_creation_expression", "constructor_invocation"),
        *("composite_literal", "struct_expression", "jsx_opening_element", "jsx_self_closing_element"),
    }
)
_NAME_FIELDS = ("function", "method", "constructor", "macro", "name", "attribute", "property", "field", "type")
_ARGUMENTS = ("type_arguments", "type_argument_list", "template_argument_list")
_NAME = re.compile(r"#?(?!\d)[\w$]+[?!]?")


def called_names(path: str, text: str, first_line: int, last_line: int) -> list[str]:
    """The functions and types called or constructed in those lines: unqualified, once each, in order of appearance."""
    tree = parse(path, text)
    if tree is None:
        return []
    lines = source_bytes(text).split(b"\n")
    start, end = (sum(len(line) + 1 for line in lines[: max(count, 0)]) for count in (first_line - 1, last_line))
    found, pending = [], [tree.root_node]
    while pending:
        node = pending.pop()
        if node.type in _CALLS and (name := _callee(node)) and start <= name.start_byte < end:
            found.append((name.start_byte, text_of(name)))
        pending += [child for child in node.named_children if child.start_byte < end and child.end_byte > start]
    return list(dict.fromkeys(name for _, name in sorted(found) if _NAME.fullmatch(name)))


def _callee(call: Node) -> Node | None:
    receiver = call.child_by_field_name("receiver")
    is_ruby_new = receiver is not None and text_of(call.child_by_field_name("method")) == "new"
    node = receiver if is_ruby_new else _named_part(call) or next(iter(parts_of(call)), None)
    while node and node.child_count:
        if node.type in _CALLS or not (node.type.endswith(("_name", "_type", "identifier")) or _is_access(node)):
            return None
        node = _named_part(node) or next((p for p in reversed(parts_of(node)) if p.type not in _ARGUMENTS), None)
    return None if call.type.startswith("jsx") and text_of(node).islower() else node


def _is_access(node: Node) -> bool:
    return node.type == "navigation_expression" or _named_part(node) is not None


def _named_part(node: Node) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)


def lines_mentioning(path: str, text: str, names: Collection[str]) -> list[int]:
    """In a language without a grammar, every mention counts."""
    if not names:
        return []
    source, tree = source_bytes(text), parse(path, text)
    pattern = rb"(?<![\w$])(?:%b)(?![\w$])" % b"|".join(re.escape(source_bytes(name)) for name in names)
    lines: dict[int, None] = {}
    line, counted = 1, 0
    for match in re.finditer(pattern, source):
        line, counted = line + source.count(b"\n", counted, match.start()), match.start()
        node = tree.root_node.descendant_for_byte_range(*match.span()) if tree else None
        if node is None or node.byte_range == match.span() or node.is_error or node.type == "preproc_arg":
            lines[line] = None
    return list(lines)
