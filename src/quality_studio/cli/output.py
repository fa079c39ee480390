"""Writes to the terminal. Every piece of text passes through `printable`, so it cannot steer one.

Tables are laid out here because rich's cost more than the whole scan of a large repository.
"""

import os
import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import typer

from quality_studio.formats.record import T, to_json
from quality_studio.system.text import printable

# Grades have no colour, so that a colour always means a state or a severity.
_COLOURS = {
    **dict.fromkeys(("fresh", "done", "ok", "reviewed"), "green"),
    **dict.fromkeys(("stale", "policyDrift", "paused", "capped", "interrupted", "unavailable", "medium"), "yellow"),
    **dict.fromkeys(("invalid", "failed", "problem", "critical", "high"), "red"),
    **dict.fromkeys(("running", "low"), "cyan"),
}
_LEAST_ROOM = 16


class Styled(NamedTuple):
    text: str
    colour: str | None = None
    bold: bool = False
    dim: bool = False


Text = str | Styled


def word(text: str) -> Styled:
    """A state, severity or result in its colour."""
    return Styled(text, _COLOURS.get(text), bold=text == "critical")


def dim(text: str) -> Styled:
    return Styled(text, dim=True)


def bold(text: str) -> Styled:
    return Styled(text, bold=True)


def _plain(piece: Text) -> str:
    text = piece if isinstance(piece, str) else piece.text
    return text if text.isprintable() else printable(text).replace("\n", "\\n").expandtabs(4)


def _styled(piece: Text, text: str) -> str:
    if isinstance(piece, str) or os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, fg=piece.colour, bold=piece.bold or None, dim=piece.dim or None)


def styled_line(*pieces: Text) -> str:
    return "".join(_styled(piece, _plain(piece)) for piece in pieces)


def _width(text: str) -> int:
    """In terminal cells."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


def _columns(err: bool) -> int:
    """The room on a line. Output for a pipe or a file is never wrapped, so that it can be searched."""
    try:
        return os.get_terminal_size((sys.stderr if err else sys.stdout).fileno()).columns or sys.maxsize
    except (OSError, ValueError):
        return sys.maxsize


def write_raw(text: str | bytes, *, err: bool = False) -> None:
    try:
        typer.echo(text, err=err, nl=isinstance(text, str))
    except BrokenPipeError:  # `| head` has seen enough, and the command still ends with its own exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def _wrapped(pieces: Sequence[Text], room: int) -> Iterator[str]:
    """Breaks at spaces only, so that a path stays in one piece, and keeps a number with its noun."""
    line, used = "", 0
    for piece in pieces:
        for part in re.findall(r" *(?:\d[\d,]* )?[^ ]+| +", _plain(piece)):
            if used and used + _width(part) > room and (part[0] == " " or line.endswith(" ")):
                yield line.rstrip()
                line, used, part = "", 0, part.lstrip()
            line, used = line + _styled(piece, part), used + _width(part)
    yield line


def say(*pieces: Text, err: bool = False) -> None:
    room = _columns(err)
    fits = sum(_width(_plain(piece)) for piece in pieces) <= room
    write_raw(styled_line(*pieces) if fits else "\n".join(_wrapped(pieces, room)), err=err)


def paragraph(text: str, indent: str = "", *, err: bool = False) -> None:
    width = min(shutil.get_terminal_size((120, 0)).columns, 120)
    for line in textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    ):
        say(line, err=err)


def verbatim(text: str) -> None:
    write_raw(printable(text))


def table(header: Sequence[str], rows: Iterable[Sequence[Text]], *, err: bool = False) -> None:
    """A title that starts with `>` sets its column to the right. With no titles but `>`, there is no header line.

    In a terminal the last column wraps, or moves below its row where that leaves it too little room.
    """
    titles: list[Text] = [dim(title.removeprefix(">")) for title in header]
    lines = [titles, *rows] if any(title.removeprefix(">") for title in header) else list(rows)
    texts = [[_plain(cell) for cell in line] for line in lines]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    columns, start = _columns(err), sum(widths[:-1]) + 2 * len(widths[:-1])

    def cell(piece: Text, text: str, title: str, width: int) -> str:
        gap = " " * (width - _width(text))
        return gap + _styled(piece, text) if title.startswith(">") else _styled(piece, text) + gap if text else gap

    def row(line: Sequence[Text], plain: list[str]) -> str:
        cells = list(map(cell, line, plain, header, widths))
        if start + _width(plain[-1]) <= columns or header[-1].startswith(">") or not plain[-1]:
            return "  ".join(cells).rstrip()
        lead = "  ".join([*cells[:-1], ""])
        beside = columns - start >= max([_LEAST_ROOM, len(plain[-1]) // 4, *map(_width, plain[-1].split())])
        indent = start if beside else 4
        rest = [" " * indent + part for part in _wrapped(line[-1:], columns - indent)]
        return "\n".join([lead + rest[0][indent:], *rest[1:]] if beside else filter(None, [lead.rstrip(), *rest]))

    if lines:
        write_raw("\n".join(map(row, lines, texts)), err=err)


def print_json(document: object) -> None:
    write_raw(to_json(document))


def present(result: T, view: Callable[[T], None], *, json: bool, key: str | None = None) -> None:
    """A command's result as JSON, under `key` if it is a list, or else through its view."""
    if json:
        print_json({key: result} if key else result)
    else:
        view(result)
