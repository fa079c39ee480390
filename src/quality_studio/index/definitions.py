"""The functions and types that a source file defines."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from quality_studio.formats.record import Record
from quality_studio.index.language import Head, Place, Rules
from quality_studio.index.languages import c, csharp, go, java, javascript, kotlin, language_of, php, python, ruby, rust
from quality_studio.index.nodes import COMMENTS, text_of
from quality_studio.index.parsing import parse, source_bytes

if TYPE_CHECKING:
    from tree_sitter import Node

_RULES = {
    "python": python.RULES,
    "javascript": javascript.RULES,
    "typescript": javascript.RULES,
    "tsx": javascript.RULES,
    "csharp": csharp.RULES,
    "java": java.RULES,
    "go": go.RULES,
    "rust": rust.RULES,
    "c": c.C_RULES,
    "cpp": c.CPP_RULES,
    "ruby": ruby.RULES,
    "php": php.RULES,
    "kotlin": kotlin.RULES,
}
_MAX_ID = 400
_MAX_SIGNATURE = 400
_ATTRIBUTES = frozenset({"decorator", "attribute_item", "attribute_list", "annotation", "marker_annotation"})
_PREAMBLE = _ATTRIBUTES | COMMENTS
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Definition(Record, frozen=True):
    """A function, method or type. Lines start at 1 and include `end_line`; offsets count code points."""

    symbol_id: str  # the qualified name, told apart among overloads; holds no line number
    name: str
    role: Literal["function", "type"]
    line: int  # of its first decorator or doc comment
    end_line: int
    start: int  # text[start:end] is the definition with its decorators and doc comment
    end: int
    signature: str  # the header on one line, without the body
    public: bool


class _Scope(NamedTuple):
    node: Node
    prefix: str
    public: bool


class _Site(NamedTuple):
    """A node to look at. It, or its outermost wrapper, is `siblings[at]`."""

    node: Node
    siblings: Sequence[Node]
    at: int
    scope: _Scope
    access: str


class _Found(NamedTuple):
    symbol_id: str
    name: str
    role: Literal["function", "type"]
    start: int  # in bytes
    end: int
    signature: str
    public: bool


def definitions(path: str, text: str) -> list[Definition]:
    """The definitions in source order, each type before its members. What a function holds is part of it."""
    tree = parse(path, text)
    if tree is None:
        return []
    source = source_bytes(text)
    found = list(_search(tree.root_node, source, _RULES[language_of(path) or ""]))
    positions = _positions(source, {offset for item in found for offset in (item.start, item.end)})
    seen: Counter[str] = Counter()
    result = []
    for item in found:
        seen[item.symbol_id] += 1
        ordinal = f" #{seen[item.symbol_id]}" if seen[item.symbol_id] > 1 else ""
        (start, line), (end, end_line) = positions[item.start], positions[item.end]
        result.append(
            Definition(
                item.symbol_id + ordinal, item.name, item.role, line, end_line, start, end, item.signature, item.public
            )
        )
    return result


def _search(root: Node, source: bytes, rules: Rules) -> Iterator[_Found]:
    exported = rules.exports(root)
    pending = [_Site(root, [root], 0, _Scope(root, "", True), "")]
    while pending:
        site = pending.pop()
        node, scope, outer = site.node, site.scope, site.siblings[site.at]
        head = None
        if reader := rules.readers.get(node.type):
            preamble = _preamble(site, source) if rules.comments_document else []
            head = reader(node, Place(outer, [n for n in preamble if n.type in _ATTRIBUTES], scope.node, site.access))
        if head is None:
            if node.type in rules.wrappers:
                pending.extend(reversed(_wrapped(site)))
            elif node.type not in rules.opaque:
                pending.extend(reversed(_sites(node.named_children, scope, site.access, rules)))
            continue
        public = scope.public and _is_public(head, site, head.name in exported)
        qualified = scope.prefix + " ".join((head.qualified or head.name).split())
        if head.role != "scope" and head.name:
            start, end = (preamble[0] if preamble else outer).start_byte, _end(outer, source)
            symbol_id = _shortened(qualified + head.variant)
            yield _Found(symbol_id, head.name, head.role, start, end, _signature(outer, head, source), public)
        if head.role != "function":
            inner = _Scope(node, _shortened(qualified) + ".", public) if head.name else scope._replace(public=public)
            members = node.named_children if head.inside is None else head.inside
            pending.extend(reversed(_sites(members, inner, "", rules)))


def _sites(nodes: Sequence[Node], scope: _Scope, access: str, rules: Rules) -> list[_Site]:
    # Ruby leaves the comment of a first member outside the body that holds the member.
    siblings = [part for node in nodes for part in (node.named_children if node.type == "body_statement" else [node])]
    sites = []
    for at, node in enumerate(siblings):
        if node.type in rules.access_labels and text_of(node) in ("public", "protected", "private"):
            access = text_of(node)
        elif node.child_count:
            sites.append(_Site(node, siblings, at, scope, access))
    return sites


def _wrapped(site: _Site) -> list[_Site]:
    """The children of a wrapper. Several of one type, as in `const a = ..., b = ...`, cannot share it."""
    children = site.node.named_children
    counts = Counter(child.type for child in children)
    return [
        site._replace(node=child) if counts[child.type] == 1 else site._replace(node=child, siblings=children, at=at)
        for at, child in enumerate(children)
    ]


def _is_public(head: Head, site: _Site, exported: bool) -> bool:
    if head.public is not None:
        return head.public
    return bool(site.scope.prefix) or exported or site.siblings[site.at].type == "export_statement"


def _preamble(site: _Site, source: bytes) -> Sequence[Node]:
    """The siblings before a definition that belong to it: attributes, and comments that no blank line sets apart."""
    siblings, first = site.siblings, site.at
    for at in range(site.at - 1, -1, -1):
        node = siblings[at]
        if node.type in _ATTRIBUTES:
            first = at
        elif node.type not in COMMENTS:
            break
        elif first == at + 1 and _documents(node, siblings[first], source):
            first = at
    return siblings[first : site.at]


def _documents(comment: Node, following: Node, source: bytes) -> bool:
    if source.startswith((b"//!", b"#!"), comment.start_byte):  # about the file or module
        return False
    before = comment.start_byte - 1
    while before >= 0 and source[before] in b" \t":
        before -= 1
    starts_line = before < 0 or source[before] == ord("\n")
    line_breaks = source.count(b"\n", comment.end_byte - 1, following.start_byte)
    return line_breaks == 0 or (starts_line and line_breaks == 1)


def _end(node: Node, source: bytes) -> int:
    end = node.end_byte
    while end > node.start_byte and source[end - 1] in b" \t\r\n":
        end -= 1
    return end


def _signature(outer: Node, head: Head, source: bytes) -> str:
    tokens = (part for child in outer.children for part in (child.children if child.type == "modifiers" else [child]))
    start = next((token for token in tokens if token.type not in _PREAMBLE), outer).start_byte
    end = head.body.start_byte if head.body else outer.end_byte
    header = source[start : min(end, start + 8 * _MAX_SIGNATURE)].decode("utf-8", "ignore")
    line = " ".join((header if head.body else header.partition("{")[0]).split())
    return line if len(line) <= _MAX_SIGNATURE else line[: _MAX_SIGNATURE - 3] + "..."


def _shortened(symbol_id: str) -> str:
    if len(symbol_id) <= _MAX_ID:
        return symbol_id
    return f"{symbol_id[: _MAX_ID - 17]}~{hashlib.sha256(symbol_id.encode()).hexdigest()[:16]}"


def _positions(source: bytes, offsets: set[int]) -> dict[int, tuple[int, int]]:
    """The code point offset and the line of each byte offset, in one pass."""
    positions = {}
    previous, points, line = 0, 0, 1
    for offset in sorted(offsets):
        between = source[previous:offset]
        points += len(between.translate(None, _CONTINUATION_BYTES))
        line += between.count(b"\n")
        positions[offset] = (points, line)
        previous = offset
    return positions
