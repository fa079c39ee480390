"""C and C++, where the preprocessor sees lines and spaces that the tree does not."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from quality_studio.index.formatting.tokens import SPACE, TokenReader, is_trailing_comma
from quality_studio.index.nodes import field_text, find_all, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_DIRECTIVE = re.compile(rb"^[ \t]*+(#(?:\\\n|.)*+)", re.MULTILINE)
_LITERAL_OR_SPACE = re.compile(r"""("(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?)|[ \t\n]+""")


class CReader(TokenReader):
    comments_reflow = True

    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "preproc_arg":
            return _single_spaced(text_of(node))
        if node.type == "argument_list" and self._may_quote(field_text(parent, "function")):
            return ",".join(_single_spaced(text) for text in self._arguments(node))
        if node.type == "concatenated_string":
            return None
        if node.type.startswith("#") or node.type == "preproc_directive":
            return "".join(text_of(node).split())
        return super().spelling(node, parent)

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        if node.type == "\n":
            return True
        return parent.type in ("initializer_list", "enumerator_list") and is_trailing_comma(node, parent)

    def agrees_with(self, other: TokenReader) -> bool:
        assert isinstance(other, CReader)
        return super().agrees_with(other) and self._directive_of_each_token() == other._directive_of_each_token()

    def _directive_of_each_token(self) -> list[int | None]:
        """A directive is its line, so the same tokens must be on it."""
        return [self._directive_at(token.start) for token in self.tokens]

    def _directive_at(self, position: int) -> int | None:
        index = bisect_right(self._directives, position, key=lambda span: span[0]) - 1
        if index >= 0 and position < self._directives[index][1]:
            return index
        return None

    @cached_property
    def _directives(self) -> list[tuple[int, int]]:
        return [match.span(1) for match in _DIRECTIVE.finditer(self.source)]

    def _arguments(self, node: Node) -> list[str]:
        separators = [child for child in node.children if child.type in ("(", ",", ")")]
        pairs = pairwise(separators)
        return [self.source[left.end_byte : right.start_byte].decode() for left, right in pairs]

    def _may_quote(self, name: str) -> bool:
        """Whether this may be a macro that makes a string of its argument, with the spaces in it."""
        if name in self._macros:
            return not self._macros[name]
        return name.isupper()

    @cached_property
    def _macros(self) -> dict[str, bool]:
        """The macros with parameters that this file defines, and whether each is known to quote none."""
        definitions = list(find_all(self.root, {"preproc_function_def"}))
        names = {field_text(definition, "name") for definition in definitions}
        macros: dict[str, bool] = {}
        for definition in definitions:
            name, body = field_text(definition, "name"), field_text(definition, "value")
            calls_macro = any(called in names or called.isupper() for called in re.findall(r"\b(\w++)\s*\(", body))
            macros[name] = macros.get(name, True) and not calls_macro and "#" not in body.replace("##", "")
        return macros


def _single_spaced(code: str) -> str:
    """Whether there is space between two tokens counts, but not how much. After `//` or in a raw string all counts."""
    if "//" in code or 'R"' in code:
        return code
    return _LITERAL_OR_SPACE.sub(lambda match: match[1] or " ", code.replace("\\\n", "")).strip(SPACE)
