"""What a refutation rests on: it lapses when code that the verifier was shown changes."""

import re
from collections.abc import Collection, Iterable

from quality_studio.formats.hashes import hex_of
from quality_studio.system.text import indent_of
from quality_studio.units.source_file import SourceFile

_SHORT = 4
_LONG = 12
_PASSAGE = re.compile(r"(?P<start>\w+):(?P<length>[1-9][0-9]{0,8}):(?P<digest>\w+)")


def _digest(lines: list[str], next_line: str) -> str:
    """Indentation counts, relative to the first line. So does whether the code goes on below, as after an addition."""
    margin = indent_of(lines[0])
    parts = [f"{indent_of(line) - margin} {line.strip()}" for line in lines]
    goes_on = indent_of(next_line) > margin
    return hex_of("\n".join([*parts, str(goes_on)]))[:_LONG]


def _start_hash(line: str) -> str:
    return hex_of(line.strip())[:_SHORT]


def passages_of(source: SourceFile, lines: Iterable[int]) -> list[str]:
    """Returns a digest of each run of these lines: the hash of its first line, its length, and its own hash."""
    shown = set(lines)
    passages = []
    run: list[str] = []
    for number, line in enumerate([*source.lines, "end"], 1):
        if not line.strip():
            continue
        if number in shown and number <= len(source.lines):
            run.append(line)
        elif run:
            passages.append(f"{_start_hash(run[0])}:{len(run)}:{_digest(run, line)}")
            run = []
    return passages


def missing_passages(passages: Collection[str], text: str) -> list[str]:
    """Returns the passages that a text does not have anywhere."""
    found = lines_of_passages(passages, text)
    return [passage for passage in passages if passage not in found]


def lines_of_passages(passages: Iterable[str], text: str) -> dict[str, range]:
    """Returns the first place of each passage that a text has. Blank lines do not count."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    lines = [line for _, line in numbered]
    starts: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        starts.setdefault(_start_hash(line), []).append(index)
    lines.append("end")

    found = {}
    for passage in passages:
        match = _PASSAGE.fullmatch(passage)
        if match is None:
            continue
        for start in starts.get(match["start"], ()):
            end = start + int(match["length"])
            if end < len(lines) and _digest(lines[start:end], lines[end]) == match["digest"]:
                found[passage] = range(numbered[start][0], numbered[end - 1][0] + 1)
                break
    return found
