"""What a refutation rests on: it lapses when code that the verifier was shown changes."""

from collections.abc import Iterable

from quality_studio.formats.hashes import hex_of
from quality_studio.units.source_file import SourceFile

_SHORT = 4
_LONG = 12
_LAYOUT = str.maketrans("'", '"', " \t\n,;")  # what a formatter changes


def _code_of(text: str) -> str:
    return text.translate(_LAYOUT)


def passages_of(source: SourceFile, lines: Iterable[int]) -> list[str]:
    """Returns a digest of each run of these lines: the hash of its start, its length, and its own hash."""
    runs: list[str] = [""]
    for number in source.with_gaps(lines):
        if number:
            runs[-1] += _code_of(source.lines[number - 1])
        else:
            runs.append("")
    return [f"{hex_of(run[:_LONG])[:_SHORT]}:{len(run)}:{hex_of(run)[:_LONG]}" for run in runs if run]


def missing_passages(passages: Iterable[str], text: str) -> list[str]:
    """Returns the passages that a text does not have, whatever its layout."""
    lines = [_code_of(line) for line in text.split("\n")]
    code = "".join(lines)
    starts: dict[str, list[int]] = {}
    every_start = []
    offset = 0
    for line in lines:
        if line:
            every_start.append(offset)
            starts.setdefault(hex_of(code[offset : offset + _LONG])[:_SHORT], []).append(offset)
        offset += len(line)

    missing = []
    for passage in passages:
        start_hash, _, rest = passage.partition(":")
        length_text, _, digest = rest.partition(":")
        length = int(length_text) if length_text.isdecimal() and len(length_text) < _LONG else 0
        candidates = starts.get(start_hash, []) if length >= _LONG else every_start
        if not any(hex_of(code[start : start + length])[:_LONG] == digest for start in candidates):
            missing.append(passage)
    return missing
