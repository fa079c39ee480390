"""Untrusted text and long lists in Markdown that GitHub or GitLab will show. Reports and checks share this."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from quality_studio.findings.listed import ListedFinding
from quality_studio.system.text import count, one_line, printable

Entry = TypeVar("Entry")
MAX_BYTES = 60_000  # GitHub takes 65,536 characters, and whoever posts it may add some
LIST_BYTES = 4_000  # for each list but that of the findings, which gets what is left
_MARKUP = re.compile(r"[\\`*_\[\]|~$&<>]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Forges find mentions, references, addresses and emoji after undoing escapes, so an unseen character parts them.
_INSIDE_AUTOLINK = re.compile(r"(?<=[@#])(?=\S)|(?<=[:!])(?=[\w/])|(?<=www)(?=\.)|(?<=gh)(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_SAFE_AS_CODE = re.compile(r"[\w./:+-]{1,300}")


def text(untrusted: str, limit: int = 400) -> str:
    """Escapes a text so that it shows as it is written, on one line.

    The result must not start a line, where `-` or `1.` would open a list.
    """
    line = printable(one_line(untrusted, limit))
    line = _INSIDE_AUTOLINK.sub(_WORD_JOINER, line)
    return _MARKUP.sub(_escape, line)


def _escape(match: re.Match[str]) -> str:
    character = match.group()
    return _ENTITIES.get(character, "\\" + character)


def as_code(untrusted: str) -> str:
    """Writes a path or an id as code, so that it can be copied, unless that would be unsafe in a table."""
    if _SAFE_AS_CODE.fullmatch(untrusted):
        return f"`{untrusted}`"
    return text(untrusted, 300)


def problem_and_fix(finding: ListedFinding, limit: int = 400) -> list[str]:
    """Returns a line for each. Our word comes first, since GitLab obeys a line that starts with `/merge`."""
    lines = []
    if finding.description and finding.description != finding.title:
        lines.append(f"Problem: {text(finding.description, limit)}")
    if finding.recommendation:
        lines.append(f"Fix: {text(finding.recommendation, limit)}")
    return lines


def bounded_list(
    entries: Sequence[Entry],
    write: Callable[[Entry], str],
    noun: str,
    *,
    room: int = LIST_BYTES,
    most: int = 1000,
    command: str = "report",
) -> str:
    """Writes a line for each entry until `room` bytes or `most` entries are reached, and says what was left out."""
    lines = []
    for entry in entries[:most]:
        line = write(entry)
        room -= len(line.encode()) + 1
        if room < 0:
            break
        lines.append(line)
    left_out = len(entries) - len(lines)
    if left_out:
        lines += ["", f"Left out: {count(left_out, f'more {noun}')}. `quality {command} --format json` has them all."]
    return "\n".join(lines)
