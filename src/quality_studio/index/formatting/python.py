"""Python. Its own parser decides whether the code is the same; the tokens only place comments and findings."""

from __future__ import annotations

import ast
import re
import textwrap
import threading
import warnings
from typing import TYPE_CHECKING

from quality_studio.index.formatting.tokens import SPACE, TokenReader
from quality_studio.index.nodes import COMMENTS, find_all, text_of, words

if TYPE_CHECKING:
    from tree_sitter import Node

_PUNCTUATION = words("( ) , ; line_continuation")
_WARNINGS_LOCK = threading.Lock()  # the filters are shared by all threads


class PythonReader(TokenReader):
    def spelling(self, node: Node, parent: Node) -> str | None:
        if node.type == "string":  # an f-string may hold comments
            return " ".join(["string", *(text_of(comment) for comment in find_all(node, COMMENTS))])
        if node.type in ("integer", "float"):
            return "number"
        if node.child_count == 0:
            return text_of(node)
        return None

    def group(self, node: Node, parent: Node) -> str | None:
        return None

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        if parent.type == "concatenated_string":  # a formatter may join its pieces
            return node.start_byte != parent.start_byte and not any(find_all(node, COMMENTS))
        return node.type in _PUNCTUATION

    def comment_text(self, text: str) -> str:
        return re.sub(r"^#(?![ !])", "# ", text).replace("# type:ignore", "# type: ignore")

    def agrees_with(self, other: TokenReader) -> bool:
        if not super().agrees_with(other):
            return False
        meaning = _meaning(self.source)
        return meaning is not None and meaning == _meaning(other.source)


def _meaning(source: bytes) -> list[str] | None:
    """Returns the abstract syntax tree as a flat list, or None if this version of Python cannot parse the text."""
    try:
        with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):  # such as of an unknown escape in a string
            tree = ast.parse(source.decode())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    meaning = []
    pending: list[object] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.AST):
            _dedent_docstring(item)
            meaning.append(type(item).__name__)
            pending += [value for name, value in ast.iter_fields(item) if name != "kind"]  # the `u` before a string
        elif isinstance(item, list):
            meaning.append(f"list of {len(item)}")
            pending += item
        elif type(item) is int:
            meaning.append(hex(item))  # `repr` refuses a very long one
        else:
            meaning.append(repr(item))
    return meaning


def _dedent_docstring(node: ast.AST) -> None:
    """Leaves out the margin and the white space at the ends. Within a doctest, that at the end of a line counts."""
    if not isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        return
    match node.body:
        case [ast.Expr(value=ast.Constant(value=str(text)) as constant), *_]:
            if ">>>" not in text:
                text = "\n".join(line.rstrip(SPACE) for line in text.split("\n"))
            first, _, rest = text.partition("\n")
            constant.value = f"{first}\n{textwrap.dedent(rest)}".strip(SPACE)
