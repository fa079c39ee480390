"""Pieces of code that are shown beside a unit, to judge it by. They are not thereby reviewed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from quality_studio.index.declared import NAME
from quality_studio.review.sizes import tokens_in
from quality_studio.system.text import clip, indent_of
from quality_studio.units.source_file import GAP, SourceFile

EXIT = re.compile(r"\b(?:return|raise|throw|throws|yield|panic|reject)\b")
_UNUSUAL_EXIT = re.compile(
    r"\b(?:raise|throw|panic)\b|\breturn\b.*?\b(?:None|nil|null|undefined|[Ff]alse|err)\b|return;?$"
)
_HANDLER = re.compile(r"\b(?:catch|except|rescue|else)\b")
_DOCSTRING = re.compile(r"""[rRuU]?("{3}|'{3})""")
_UNSEEN_CALLS = ("__eq__", "__hash__", "__bool__", "equals", "hashCode", "Equals", "GetHashCode")
_LONGEST_LINE = 200  # characters
_MOST_HEADER_LINES = 12
_MOST_DOC_LINES = 6
_MOST_EXITS = 4
_BEFORE_A_USE = 1  # lines
_AFTER_A_USE = 4  # where its result is tested
_TOKENS_PER_GAP = 1


@dataclass(frozen=True)
class Snippet:
    source: SourceFile
    lines: frozenset[int]
    name: str  # of the definition that it shows, or that it shows a use of
    is_use: bool = False

    @property
    def path(self) -> str:
        return self.source.path


def whole(source: SourceFile, name: str, lines: range) -> Snippet:
    """Returns a definition, with the lines that it is indented under. A long doc is cut short."""
    left_out = set(_doc_lines(source, name, lines)[_MOST_DOC_LINES:])
    shown = [line for line in lines if line not in left_out]
    return _snippet(source, name, [*shown, *source.headers(lines.start)])


def _heading(source: SourceFile, name: str, lines: range) -> Snippet:
    """Returns a definition's signature and the start of its doc."""
    signature = signature_lines(source, name, lines)
    doc = _doc_lines(source, name, lines)[:_MOST_DOC_LINES]
    return _snippet(source, name, [*doc, *signature, *source.headers(signature.start)])


def outline(source: SourceFile, name: str, lines: range) -> Snippet:
    """Returns what a function promises: its heading, and where it fails or returns nothing."""
    shown = list(_heading(source, name, lines).lines)
    doc = set(_doc_lines(source, name, lines))
    exits = [line for line in lines if line not in doc and _UNUSUAL_EXIT.search(source.lines[line - 1])]
    for line in exits[:_MOST_EXITS]:
        shown += [line, *source.headers(line)]
    return _snippet(source, name, shown)


def outline_of_type(source: SourceFile, name: str, lines: range) -> Snippet:
    """Returns a type's heading, and the methods that decide when two of its values are the same or one is false."""
    shown = list(_heading(source, name, lines).lines)
    for definition in source.definitions:
        if definition.line in lines and definition.name in _UNSEEN_CALLS:
            shown += range(definition.line, definition.end_line + 1)[:_MOST_HEADER_LINES]
    return _snippet(source, name, shown)


def use_at(source: SourceFile, name: str, line: int) -> Snippet:
    """Returns the lines around a use, as far as they are in its block, and those that they are indented under."""
    indent = indent_of(source.lines[line - 1])
    shown = [line, *source.headers(line)]
    for neighbours in (range(line - 1, line - _BEFORE_A_USE - 1, -1), range(line + 1, line + _AFTER_A_USE + 1)):
        for number in neighbours:
            if not 1 <= number <= len(source.lines) or _leaves_block(source.lines[number - 1], indent):
                break
            shown.append(number)
    return _snippet(source, name, shown, is_use=True)


def _leaves_block(text: str, indent: int) -> bool:
    return bool(text.strip()) and indent_of(text) < indent and not _HANDLER.search(text)


def signature_lines(source: SourceFile, name: str, lines: range) -> range:
    name_line = _name_line(source, name, lines)
    return range(name_line, _signature_end(source, name_line, lines) + 1)


def _snippet(source: SourceFile, name: str, lines: Iterable[int], *, is_use: bool = False) -> Snippet:
    with_code = [line for line in lines if line <= len(source.lines) and source.lines[line - 1].strip()]
    return Snippet(source, frozenset(with_code), name, is_use)


def _name_line(source: SourceFile, name: str, lines: range) -> int:
    """Returns the line that names a definition, after its doc comment and decorators."""
    for line in lines:
        text = source.lines[line - 1].lstrip()
        if not text.startswith(("/", "*", "@", "#", "[")) and name in NAME.findall(text):
            return line
    return lines.start


def _signature_end(source: SourceFile, name_line: int, lines: range) -> int:
    depth = 0
    last = min(lines.stop - 1, name_line + _MOST_HEADER_LINES)
    for line in range(name_line, last):
        text = source.lines[line - 1]
        depth += text.count("(") - text.count(")")
        if depth <= 0:
            return line
    return last


def _doc_lines(source: SourceFile, name: str, lines: range) -> list[int]:
    """Returns the comment above a definition and its docstring, without the lines that hold no word."""
    signature = signature_lines(source, name, lines)
    doc = []
    for line in range(lines.start, signature.start):
        if source.lines[line - 1].lstrip().startswith(("/", "*", "# ")):
            doc.append(line)
    doc += _docstring(source, range(signature.stop, lines.stop))
    return [line for line in doc if NAME.search(source.lines[line - 1])]


def _docstring(source: SourceFile, body: range) -> range:
    opening = _DOCSTRING.match(source.lines[body.start - 1].strip()) if body else None
    if opening is None:
        return range(0)
    quotes = 0
    for line in body:
        quotes += source.lines[line - 1].count(opening[1])
        if quotes >= 2:
            return range(body.start, line + 1)
    return body


def tokens_of(source: SourceFile, lines: Iterable[int]) -> int:
    """Returns what these lines add to a prompt."""
    return sum(tokens_in(_numbered(source, line)) + _TOKENS_PER_GAP for line in lines)


def lines_by_file(snippets: Iterable[Snippet]) -> dict[str, tuple[SourceFile, set[int]]]:
    by_path: dict[str, tuple[SourceFile, set[int]]] = {}
    for snippet in snippets:
        _, lines = by_path.setdefault(snippet.path, (snippet.source, set()))
        lines.update(snippet.lines)
    return by_path


def text_of(snippets: Iterable[Snippet]) -> str:
    """Returns the snippets file by file, with each line once and a mark wherever code is left out between two."""
    text = []
    for path, (source, lines) in sorted(lines_by_file(snippets).items()):
        text.append(f"### {path}")
        previous = min(lines, default=0)
        for line in sorted(lines):
            if any(skipped.strip() for skipped in source.lines[previous : line - 1]):
                text.append(GAP)
            text.append(_numbered(source, line))
            previous = line
    return "\n".join(text)


def _numbered(source: SourceFile, line: int) -> str:
    return f"{line}|{clip(source.lines[line - 1], _LONGEST_LINE)}"
