"""JavaScript and TypeScript, with JSX."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.index.formatting.tokens import Group, Token, TokenReader, is_comment, is_trailing_comma
from quality_studio.index.nodes import field_text, first_part, parts_of, text_of, words

if TYPE_CHECKING:
    from tree_sitter import Node

# Any expression can stand in these without parentheses, or else the tree is another.
_HOLDS_ANY_EXPRESSION = words(
    "variable_declarator return_statement throw_statement arguments array pair jsx_expression template_substitution"
    " spread_element parenthesized_expression arrow_function expression_statement export_statement"
)
_OPERANDS = words(
    "identifier number string this call_expression member_expression subscript_expression unary_expression"
    " binary_expression await_expression jsx_element jsx_self_closing_element parenthesized_expression"
)
_STATEMENT_LISTS = words("program statement_block class_body switch_case switch_default")
_MEMBER_LISTS = words("object_type interface_body")
_NO_BREAK_AFTER = words("return throw yield async break continue type abstract declare namespace module interface")
# A field may have such a name, and then only its `;` keeps it apart from the next member.
_MODIFIERS = words("static get set async accessor readonly public private protected abstract override declare")
_NO_BREAK_BEFORE = words("=> ++ -- ! as satisfies")
_AMBIGUOUS_START = re.compile(rb"\{|(?:async\s+)?function\b|class\b|let\b")
_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_DECIMAL = re.compile(r"(0|[1-9][0-9]*|(?=\.))(?:\.([0-9]*?)0*)?(?:e\+?(-?[0-9]+))?")


class JavaScriptReader(TokenReader):
    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "string":
            return _string(node, parent)
        if node.type == "number":
            text = text_of(node).lower()
            decimal = _DECIMAL.fullmatch(text)
            return f"{decimal[1] or 0}.{decimal[2] or ''}e{decimal[3] or 0}" if decimal else text
        if node.type == "hash_bang_line":
            return f"{node.start_byte} {text_of(node)}"
        if node.type == "regex":
            return f"/{field_text(node, 'pattern')}/{''.join(sorted(field_text(node, 'flags')))}"
        if node.type == "template_string":
            return None
        return super().spelling(node, parent)

    def group(self, node: Node, parent: Node) -> str | None:
        if _is_redundant(node, parent) or _is_lone_parameter(node, parent) or _is_lone_alternative(node):
            return None
        if node.type == "required_parameter" and node.child_count == 1:
            return None
        if node.type in ("expression_statement", "arrow_function", "export_statement"):
            value = node.child_by_field_name("body") or node.child_by_field_name("value") or node
            if _AMBIGUOUS_START.match(self.source, value.start_byte):
                return f"{node.type} without parentheses"
        return node.type

    def parts(self, node: Node, parent: Node) -> list[Node | Token | Group]:
        if node.type == "jsx_element":
            return self._jsx_parts(node)
        if node.type in ("template_string", "template_literal_type"):
            return self._template_parts(node)
        return super().parts(node, parent)

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        match node.type:
            case ";" if parent.type == "class_body":
                return text_of(node.prev_named_sibling).rpartition(" ")[2] not in _MODIFIERS
            case ";":
                if grandparent.type == "for_statement" and parent != grandparent.child_by_field_name("body"):
                    return False
                return parent.type not in ("for_statement", "empty_statement")
            case ",":
                return parent.type in _MEMBER_LISTS or (is_trailing_comma(node, parent) and not _follows_rest(node))
            case "(" | ")":
                return _is_redundant(parent, grandparent) or _is_lone_parameter(parent, grandparent)
            case "|":
                return _is_lone_alternative(parent)
            case "empty_statement":
                return parent.type in _STATEMENT_LISTS and not _ends_directives(node)
            case "arguments":
                return parent.type == "new_expression" and text_of(node) == "()" and _is_whole_value(grandparent)
        return False

    def break_matters(self, before: Node, after: Node, parent: Node) -> bool:
        if after.type == ";":
            return False
        return before.type in _NO_BREAK_AFTER or after.type in _NO_BREAK_BEFORE

    def _template_parts(self, node: Node) -> list[Node | Token | Group]:
        """All text counts but the layout within `${}`."""
        parts: list[Node | Token | Group] = []
        position = node.start_byte
        for child in node.children:
            if child.type == "template_substitution":
                parts += [Token(self.source[position : child.start_byte].decode(), position, child.start_byte), child]
                position = child.end_byte
        return [*parts, Token(self.source[position : node.end_byte].decode(), position, node.end_byte)]

    def _jsx_parts(self, node: Node) -> list[Node | Token | Group]:
        """Reads the text between tags as JSX does. A `{" "}` is a space in that text."""
        parts: list[Node | Token | Group] = []
        text = ""
        start = position = node.start_byte
        for child in node.children:
            if child.type in ("jsx_text", "html_character_reference") or is_comment(child):
                continue
            text += _jsx_text(self.source[position : child.start_byte].decode())
            position = child.end_byte
            if child.end_byte - child.start_byte == 5 and child.text in (b'{" "}', b"{' '}"):
                text += " "
                continue
            if text:
                written = self.source[start : child.start_byte]
                first = child.start_byte - len(written.lstrip())
                parts.append(Token(f"text {text}", first, first + len(written.strip())))
            parts.append(child)
            text = ""
            start = position
        return parts


def _jsx_text(written: str) -> str:
    """White space with a line break in it is one space between words, and nothing at either end."""
    lines = written.split("\n")
    kept = []
    for number, line in enumerate(lines, 1):
        if number > 1:
            line = line.lstrip(" \t")
        if number < len(lines):
            line = line.rstrip(" \t")
        if line:
            kept.append(line)
    return " ".join(kept)


def _string(node: Node, parent: Node) -> str:
    """Either quotation mark gives the same string. As the key of an object, a name needs none."""
    content = text_of(node)[1:-1]
    is_key = parent.type in ("pair", "method_definition") and parent.start_byte == node.start_byte
    if is_key and _NAME.fullmatch(content):
        return content
    if parent.type != "jsx_attribute":  # where a backslash is no escape
        content = re.sub(r"""\\(['"])|(\\.)""", r"\1\2", content, flags=re.DOTALL)
    return f'"{content}"'


def _is_redundant(node: Node, parent: Node) -> bool:
    """Whether these are parentheses without which the tree is either the same in meaning, or visibly another."""
    if node.type == "parenthesized_type":
        return parent.type in ("type_annotation", "type_alias_declaration", "type_arguments")
    inner = first_part(node) if node.type == "parenthesized_expression" else None
    if inner is None or inner.type == "sequence_expression" or _is_type_cast(node):
        return False
    if field_text(inner, "operator") == "in" and parent.type in ("variable_declarator", "assignment_expression"):
        return False  # the head of a `for` loop needs them
    if parent.type == "expression_statement":
        return inner.type != "string"  # such as "use strict"
    if parent.type in _HOLDS_ANY_EXPRESSION:
        return True
    if parent.type in ("assignment_expression", "augmented_assignment_expression"):
        return node.start_byte != parent.start_byte
    if parent.type == "ternary_expression":
        return inner.type in _OPERANDS or node.start_byte != parent.start_byte
    if parent.type == "binary_expression":
        operators = {field_text(parent, "operator"), field_text(inner, "operator")}
        return inner.type in _OPERANDS and not operators & {"??", "**"}
    if parent.type == "member_expression":
        return inner.type in ("template_string", "string", "array", "identifier")
    if parent.type == "as_expression":
        return inner.type in ("object", "as_expression")
    return parent.type == "call_expression" and inner.type == "function_expression"


def _is_type_cast(node: Node) -> bool:
    before = node.prev_sibling
    return before is not None and is_comment(before) and "@" in text_of(before)


def _is_whole_value(parent: Node) -> bool:
    return parent.type in _HOLDS_ANY_EXPRESSION or parent.type == "assignment_expression"


def _is_lone_parameter(node: Node, parent: Node) -> bool:
    """Whether this is the `(x)` of `(x) => ...`."""
    if node.type != "formal_parameters" or parent.type != "arrow_function":
        return False
    if parent.child_by_field_name("return_type") or parent.child_by_field_name("type_parameters"):
        return False
    parameters = parts_of(node)
    return len(parameters) == 1 and _NAME.fullmatch(text_of(parameters[0])) is not None


def _is_lone_alternative(node: Node) -> bool:
    """Whether this is the `| A` with which a union starts when it has a line for each type."""
    return node.type == "union_type" and node.children[0].type == "|"


def _follows_rest(comma: Node) -> bool:
    before = comma.prev_named_sibling
    return before is not None and before.type != "spread_element" and text_of(before).startswith("...")


def _ends_directives(empty_statement: Node) -> bool:
    """After an empty statement, "use strict" is a string like any other."""
    after = empty_statement.next_named_sibling
    while after is not None and is_comment(after):
        after = after.next_named_sibling
    return text_of(after).startswith(("'", '"'))
