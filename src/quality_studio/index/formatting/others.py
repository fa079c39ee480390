"""The languages that need a few rules each."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.formatting.tokens import TokenReader, is_trailing_comma, last_leaf
from quality_studio.index.nodes import field_text, parts_of, text_of, words

if TYPE_CHECKING:
    from tree_sitter import Node

_GO_STATEMENT_LISTS = words(
    "source_file block statement_list field_declaration_list interface_type import_spec_list var_spec_list"
    " const_declaration type_declaration"
)
_GO_SWITCHES = words("expression_switch_statement type_switch_statement select_statement")
_GO_CONDITIONS = words("if_statement for_statement expression_switch_statement")
_RUST_TUPLES = words("tuple_expression tuple_pattern tuple_type")
_RUST_STATEMENTS = words("expression_statement let_declaration empty_statement attribute_item label")


class GoReader(TokenReader):
    unordered = ("import_spec",)

    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type in ("int_literal", "float_literal", "imaginary_literal"):
            return text_of(node).lower()
        return super().spelling(node, parent)

    def group(self, node: Node, parent: Node) -> str | None:
        if node.type.endswith("_case"):
            line_start = self.source.rfind(b"\n", 0, node.start_byte) + 1
            before = self.source[line_start : node.start_byte].strip()
            if before and not before.endswith((b";", b"{", b":")):
                return "case within a statement"
        return None if _is_go_condition(node, parent) else node.type

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        if node.type in ("(", ")"):
            return _is_go_condition(parent, grandparent)
        if node.type in (";", "\n", "\0"):
            return parent.type in _GO_STATEMENT_LISTS
        return is_trailing_comma(node, parent)

    def break_matters(self, before: Node, after: Node, parent: Node) -> bool:
        """Go ends a statement at a line break after a word, a literal or a closing bracket."""
        if parent.type in _GO_STATEMENT_LISTS or after.type.endswith("_case"):
            return False
        if parent.type in _GO_SWITCHES and after.type == "}":
            return False
        leaf = last_leaf(before)
        return leaf.is_named or leaf.type in (")", "]", "}", "++", "--", "return", "break", "continue", "fallthrough")


def _is_go_condition(node: Node, parent: Node) -> bool:
    """Whether these are parentheses around a whole condition. One with a composite literal needs them."""
    return node.type == "parenthesized_expression" and parent.type in _GO_CONDITIONS and "{" not in text_of(node)


class RustReader(TokenReader):
    unordered = ("use_declaration",)

    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "macro_invocation" and field_text(node, "macro").endswith("stringify"):
            return text_of(node)
        if node.type == "use_list" and re.fullmatch(r"\{[\w\s:,*]*\}", text_of(node)):
            return ",".join(sorted(" ".join(text_of(name).split()) for name in parts_of(node)))
        if node.type == "shebang":
            return f"{node.start_byte} {text_of(node)}"
        return super().spelling(node, parent)

    def group(self, node: Node, parent: Node) -> str | None:
        return None if _is_wrapped_expression(node, parent) else node.type

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        if node.type in ("{", "}"):
            return _is_wrapped_expression(parent, grandparent)
        if node.type != ",":
            return False
        if parent.type.startswith("token_"):  # a macro may tell a last comma from none
            return field_text(grandparent, "macro") == "vec" and text_of(node.next_sibling) == "]"
        if parent.type in _RUST_TUPLES and len(parts_of(parent)) == 1:
            return False
        return is_trailing_comma(node, parent)


def _is_wrapped_expression(node: Node, parent: Node) -> bool:
    """Whether this is a block of one expression that is all of a match arm or of a closure."""
    if node.type != "block" or parent.type not in ("match_arm", "closure_expression"):
        return False
    inside = parts_of(node)
    if len(inside) != 1 or parent.child_by_field_name("return_type"):
        return False
    return inside[0].type not in _RUST_STATEMENTS and not inside[0].type.endswith(("_item", "_declaration"))


class JavaReader(TokenReader):
    comments_reflow = True
    unordered = ("import_declaration",)

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        return parent.type in ("array_initializer", "enum_body") and is_trailing_comma(node, parent)


class CSharpReader(TokenReader):
    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        return is_trailing_comma(node, parent)

    def break_matters(self, before: Node, after: Node, parent: Node) -> bool:
        """A directive is its line."""
        return (
            parent.type.startswith("preproc") or before.type.startswith("preproc") or after.type.startswith("preproc")
        )


class PhpReader(TokenReader):
    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "text_interpolation":  # all that stands outside the tags is printed
            return text_of(node)
        if node.type in ("php_tag", "text") and parent.type == "program":
            return f"{node.start_byte} {text_of(node)}"
        if node.type in ("string", "encapsed_string") and re.fullmatch(r"""['"][^'"\\$]*['"]""", text_of(node)):
            return f'"{text_of(node)[1:-1]}"'
        return super().spelling(node, parent)

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        return is_trailing_comma(node, parent)

    def agrees_with(self, other: TokenReader) -> bool:
        return super().agrees_with(other) and self.source.partition(b"?>")[2] == other.source.partition(b"?>")[2]


class LineBoundReader(TokenReader):
    """Kotlin and Ruby, where a line break ends a statement unless a bracket or a comma says that it goes on."""

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        return parent.type in ("value_arguments", "function_value_parameters", "array", "hash") and (
            is_trailing_comma(node, parent)
        )

    def break_matters(self, before: Node, after: Node, parent: Node) -> bool:
        return before.type not in ("(", "[", "{", ",") and after.type not in (")", "]", "}")

    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "shebang":
            return f"{node.start_byte} {text_of(node)}"
        if node.type == "string" and re.fullmatch(r"""['"][^'"\\#]*['"]""", text_of(node)):
            return f'"{text_of(node)[1:-1]}"'
        return super().spelling(node, parent)
