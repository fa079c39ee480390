"""Compares the comments of two texts whose code is the same. Only a licence header may differ."""

import re
import textwrap
from bisect import bisect_left
from typing import NamedTuple

from quality_studio.index.formatting.licences import is_licence
from quality_studio.index.formatting.tokens import SPACE, Comment, TokenReader

# What a tool reads, and applies to the line that it is on or to the next one.
_FOR_A_LINE = re.compile(
    r"(?i:\bno(?:qa|sec|lint|sonar|semgrep|cov|inspection))|\b(?:type|pragma|pylint|pyright|mypy|ty|lint|rubocop):"
    r"|-(?:ignore|disable|expect-error|suppress)\b|\b(?:istanbul|[cv]8) ignore|:(?:allow|ignore)\b|\$Flow|\$NON-NLS"
    r"|LCOV_|^//(?:go:|export |line )"
)
_ENCODING = re.compile(r"coding[:=]")
_MUST_COME_FIRST = re.compile(r"@jest-|@flow|\+build")
_CGO_IMPORT = re.compile(rb'\n?[ \t]*(?:import[ \t]*)?"C"')
_OWN_LINE = "on its own line"


class _Note(NamedTuple):
    """A comment without its layout."""

    text: str
    tokens_before: int
    place: str


def have_same_comments(before: TokenReader, after: TokenReader) -> bool:
    old_header, old_rest = _split(before)
    new_header, new_rest = _split(after)
    if _compared(old_rest, before) != _compared(new_rest, after):
        return False
    if _compared(old_header, before) == _compared(new_header, after):
        return True
    while old_header and new_header and old_header[0] == new_header[0]:
        del old_header[0], new_header[0]
    while old_header and new_header and old_header[-1] == new_header[-1]:
        if _MUST_COME_FIRST.search(old_header[-1].text):
            return False
        del old_header[-1], new_header[-1]
    return _is_licence_or_nothing(old_header) and _is_licence_or_nothing(new_header)


def _is_licence_or_nothing(notes: list[_Note]) -> bool:
    return not notes or is_licence("\n".join(note.text for note in notes))


def _split(reader: TokenReader) -> tuple[list[_Note], list[_Note]]:
    """Returns the comments before the code, and the others. A shebang or an opening tag is not yet code."""
    opening = 0
    if reader.source.startswith((b"#!", b"<?php")) and reader.tokens and reader.tokens[0].start == 0:
        opening = 1
    starts = sorted(token.start for token in reader.tokens)
    notes = []
    for comment in reader.comments:
        notes.append(_Note(_without_margin(comment.text), comment.tokens_before, _place(comment, reader, starts)))
    header = [note for note in notes if note.tokens_before <= opening]
    return header, notes[len(header) :]


def _without_margin(text: str) -> str:
    first, *rest = [line.rstrip(SPACE) for line in text.split("\n")]
    if all(line.lstrip(SPACE).startswith("*") for line in rest):
        return "\n".join([first, *(line.lstrip(SPACE) for line in rest)])
    return first + "\n" + textwrap.dedent("\n".join(rest))


def _place(comment: Comment, reader: TokenReader, token_starts: list[int]) -> str:
    """Describes as much of where a comment stands as may bear on what it means."""
    source = reader.source
    line_start = source.rfind(b"\n", 0, comment.start) + 1
    code_before = source[line_start : comment.start].strip()
    if comment.text.startswith("#!") and comment.start == 0:
        return "shebang"
    if _ENCODING.search(comment.text) and source.count(b"\n", 0, comment.start) < 2:
        return "in the first two lines"
    if _FOR_A_LINE.search(comment.text):
        end = _end_of_line(source, comment.end)
        if not code_before:
            end = _end_of_line(source, end + 1)
        return f"for the tokens from {bisect_left(token_starts, line_start)} to {bisect_left(token_starts, end)}"
    if "+build" in comment.text:
        return f"before {source[comment.end : comment.end + 2]!r}"
    if _CGO_IMPORT.match(source, comment.end):
        return f"the C code of a Go file: {comment.text}"
    if code_before and not code_before.endswith((b"{", b"(", b"[")):
        return "after code"
    return _OWN_LINE


def _end_of_line(source: bytes, position: int) -> int:
    end = source.find(b"\n", position)
    return len(source) if end < 0 else end


def _compared(notes: list[_Note], reader: TokenReader) -> list[_Note]:
    """Where formatters reflow comments, only their words count. An escape can end or continue a comment."""
    if not reader.comments_reflow:
        return notes
    compared = []
    for note in notes:
        if note.place not in (_OWN_LINE, "after code") or re.search(r"\\u|\\$", note.text, re.MULTILINE):
            compared.append(note)
            continue
        text = re.sub(r"^//+|^/\*+|\*/$|(?<=\n)\*+(?!/)|</?p>", " ", note.text)
        compared += [_Note(word, note.tokens_before, "") for word in re.findall(r"[<>]|[^ \t\n<>]+", text)]
    return compared
