"""Reads a syntax tree as the list of tokens that carry its meaning. A subclass says what a language leaves free."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import TYPE_CHECKING, NamedTuple

from quality_studio.index.nodes import COMMENTS, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

SPACE = " \t\n"
_LITERAL = re.compile("string|heredoc|nowdoc|regex|char|symbol|subshell|shell_command")
_RUN_TOGETHER = re.compile(rb"\w\w|\+\+|--")  # a compiler reads these as one token, and a grammar may read two


class Token(NamedTuple):
    text: str  # the same for all spellings of one meaning
    start: int  # in bytes
    end: int


class Comment(NamedTuple):
    text: str
    start: int
    end: int
    tokens_before: int


class Group(NamedTuple):
    """Opens or closes a node of the tree, or marks something else that has no text of its own."""

    name: str


class TokenReader:
    """By default only the white space between tokens is free."""

    comments_reflow = False  # whether formatters move words between the lines of a comment
    unordered: Container[str] = ()  # the node types whose order among themselves means nothing

    def __init__(self, source: bytes, root: Node) -> None:
        self.source = source
        self.root = root
        self.tokens: list[Token] = []
        self.comments: list[Comment] = []
        self.shape: list[str | Group] = []  # the tokens' texts, within the nodes that hold them

    def spelling(self, node: Node, parent: Node) -> str | None:
        """Returns the text of a node that is one token, or None for one that is read part by part."""
        if self.source.startswith(b"__LINE__", node.start_byte, node.end_byte) and node.child_count == 0:
            return f"{text_of(node)} {node.start_point[0]}"
        if node.child_count == 0 or (node.is_named and _LITERAL.search(node.type)):
            return text_of(node)
        return None

    def group(self, node: Node, parent: Node) -> str | None:
        """Returns the name under which a node holds its parts together, or None if they mean the same without it."""
        return node.type

    def parts(self, node: Node, parent: Node) -> list[Node | Token | Group]:
        """Returns what a node consists of, in the order in which it is compared."""
        parts: list[Node | Token | Group] = []
        position = node.start_byte
        previous = None
        children = node.children
        for child in children:
            parts += self._hidden_text(position, child.start_byte)
            position = child.end_byte
            if is_comment(child):
                parts.append(child)
                continue
            if previous is not None:
                parts += self._separation(previous, child, node)
            previous = child
            if not self.is_optional(child, node, parent):
                parts.append(child)
        parts += self._hidden_text(position, node.end_byte)
        if self.unordered:
            return self._in_order(parts)
        return parts

    def is_optional(self, node: Node, parent: Node, grandparent: Node) -> bool:
        """Whether the code means the same without this node."""
        return False

    def break_matters(self, before: Node, after: Node, parent: Node) -> bool:
        """Whether a line break between two neighbours may mean something that the tree does not show."""
        return False

    def comment_text(self, text: str) -> str:
        return text

    def agrees_with(self, other: TokenReader) -> bool:
        return self.shape == other.shape

    def read(self) -> None:
        pending = [(part, self.root) for part in reversed(self.parts(self.root, self.root))]
        while pending:
            part, parent = pending.pop()
            if isinstance(part, Group):
                self.shape.append(part)
            elif isinstance(part, Token):
                self._add(part)
            elif is_comment(part):
                text = text_of(part).rstrip(SPACE)
                end = part.start_byte + len(text.encode())
                self.comments.append(Comment(self.comment_text(text), part.start_byte, end, len(self.tokens)))
            elif (spelling := self.spelling(part, parent)) is not None:
                self._add(Token(spelling, part.start_byte, part.end_byte))
            else:
                if name := self.group(part, parent):
                    self.shape.append(Group(name))
                    pending.append((Group("end"), parent))
                pending += [(inner, part) for inner in reversed(self.parts(part, parent))]

    def _add(self, token: Token) -> None:
        self.tokens.append(token)
        self.shape.append(token.text)

    def _hidden_text(self, start: int, end: int) -> list[Token]:
        """A grammar may have no node for some text, such as the `;` of Kotlin."""
        text = self.source[start:end].replace(b"\\\n", b"").strip(SPACE.encode())
        if not text:
            return []
        return [Token(text.decode(errors="replace"), start, end)]

    def _separation(self, before: Node, after: Node, parent: Node) -> list[Group]:
        start, end = before.end_byte, after.start_byte
        if start == end:
            if start and _RUN_TOGETHER.match(self.source, start - 1) and before.start_byte < start < after.end_byte:
                return [Group("no space")]
        elif b"\n" in self.source[start:end] and self.break_matters(before, after, parent):
            return [Group("line break")]
        return []

    def _in_order(self, parts: list[Node | Token | Group]) -> list[Node | Token | Group]:
        """Sorts each run of unordered nodes. One with an attribute or a comment of its own keeps its place."""
        ordered: list[Node | Token | Group] = []
        run: list[Node] = []
        for part in parts:
            if not isinstance(part, Token | Group) and part.type in self.unordered and not _is_annotated(part):
                run.append(part)
            else:
                ordered += [*sorted(run, key=_sorted_words), part]
                run = []
        return [*ordered, *sorted(run, key=_sorted_words)]


def is_comment(node: Node) -> bool:
    return node.type in COMMENTS or node.type == "multiline_comment"


def is_trailing_comma(node: Node, parent: Node) -> bool:
    """Whether this is a comma between the last item of a list and its closing bracket."""
    if node.type != ",":
        return False
    from_the_end = (child for child in reversed(parent.children) if not is_comment(child))
    last = next(from_the_end)
    if last.type in (")", "]", "}", ">"):
        last = next(from_the_end)
    return last == node and next(from_the_end, node).is_named


def last_leaf(node: Node) -> Node:
    while node.child_count and not _LITERAL.search(node.type):
        node = node.children[-1]
    return node


def _is_annotated(node: Node) -> bool:
    before, after = node.prev_sibling, node.next_sibling
    if after is not None and is_comment(after) and after.start_point[0] == node.end_point[0]:
        return True
    if before is None:
        return False
    is_comment_above = is_comment(before) and before.end_point[0] >= node.start_point[0] - 1
    return is_comment_above or before.type == "attribute_item"


def _sorted_words(node: Node) -> list[str]:
    return sorted(re.findall(r"\w+", text_of(node)))
