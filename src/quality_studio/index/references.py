"""Where a file uses names: what it calls, and which lines mention a name."""

from __future__ import annotations

import re
from collections.abc import Collection, Container
from functools import lru_cache
from typing import TYPE_CHECKING

from quality_studio.index.languages import find_language
from quality_studio.index.nodes import field_text, first_part, line_of, parts_of, text_of
from quality_studio.index.parsing import parse, source_bytes

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

# The fields in which grammars keep the name of a callee or member, in the order in which they are tried.
_NAME_FIELDS = ("function", "method", "constructor", "macro", "name", "attribute", "property", "field", "type")
_TYPE_ARGUMENTS = ("type_arguments", "type_argument_list", "template_argument_list")
_NAME = re.compile(r"#?(?!\d)[\w$]+[?!]?")


def called_names(path: str, text: str, first_line: int, last_line: int) -> list[str]:
    """Returns the functions and types that those lines call or construct: unqualified, once each, in source order."""
    names = [name for line, name in _calls_in(path, text) if first_line <= line <= last_line]
    return list(dict.fromkeys(names))


@lru_cache(maxsize=2)  # each function of a file asks in turn
def _calls_in(path: str, text: str) -> list[tuple[int, str]]:
    """Returns the line and the name of each call, in source order."""
    language = find_language(path)
    tree = parse(path, text)
    if language is None or tree is None:
        return []
    callees = []
    pending = [tree.root_node]
    while pending:
        node = pending.pop()
        if node.type in language.calls:
            callee = callee_name(node, language.calls)
            if callee and _NAME.fullmatch(text_of(callee)):
                callees.append(callee)
        pending += node.named_children
    callees.sort(key=lambda callee: callee.start_byte)
    return [(line_of(callee), text_of(callee)) for callee in callees]


def lines_mentioning(path: str, text: str, names: Collection[str]) -> list[int]:
    """Returns the lines whose code uses one of the names. Without a grammar, comments and strings count too."""
    if not names:
        return []
    source = source_bytes(text)
    tree = parse(path, text)
    alternatives = b"|".join(re.escape(source_bytes(name)) for name in names)
    lines: list[int] = []
    line = 1
    counted_up_to = 0
    for match in re.finditer(rb"(?<![\w$])(?:%b)(?![\w$])" % alternatives, source):
        line += source.count(b"\n", counted_up_to, match.start())
        counted_up_to = match.start()
        if lines and lines[-1] == line:
            continue
        if tree is None or _is_code(tree, match.start(), match.end()):
            lines.append(line)
    return lines


def callee_name(call: Node, call_types: Container[str]) -> Node | None:
    """Returns the last name of what is called: `c` in `a.b.c()`."""
    node = call.child_by_field_name("receiver")
    is_ruby_new = node is not None and field_text(call, "method") == "new"
    if not is_ruby_new:
        node = _named_part(call) or first_part(call)
    while node and node.child_count:
        if node.type in call_types or not _is_compound_name(node):
            return None
        node = _named_part(node) or _last_part_before_type_arguments(node)
    if call.type.startswith("jsx") and text_of(node).islower():
        return None  # an HTML element
    return node


def _is_compound_name(node: Node) -> bool:
    if node.type.endswith(("_name", "_type", "identifier")) or node.type == "navigation_expression":
        return True
    return _named_part(node) is not None


def _named_part(node: Node) -> Node | None:
    for field in _NAME_FIELDS:
        if part := node.child_by_field_name(field):
            return part
    return None


def _last_part_before_type_arguments(node: Node) -> Node | None:
    for part in reversed(parts_of(node)):
        if part.type not in _TYPE_ARGUMENTS:
            return part
    return None


def _is_code(tree: Tree, start: int, end: int) -> bool:
    """Tells whether the bytes are a token of their own, or stand in code that the parser did not take apart."""
    node = tree.root_node.descendant_for_byte_range(start, end)
    return node is None or node.byte_range == (start, end) or node.is_error or node.type == "preproc_arg"
