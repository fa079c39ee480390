"""Finds a finding's code by a hash of its quote, for a decision, which may hold no source text."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable

from quality_studio.formats.decision import CodeHash

_LONGEST_CODE = 60  # bytes
_LAYOUT = str.maketrans("'", '"', ",;")


def _without_layout(code: str) -> bytes:
    return "".join(code.translate(_LAYOUT).split()).encode(errors="replace")


def hash_code(quote: str, line: int, end_line: int) -> CodeHash | None:
    """Leaves out all from the first mask on, since another machine may mask more or less."""
    code = _without_layout(quote.partition("[MASKED]")[0]) or _without_layout(quote)
    code = code[:_LONGEST_CODE]
    if not code:
        return None
    return CodeHash(line=line, end_line=end_line, length=len(code), hash=zlib.crc32(code))


def lines_with(code: CodeHash, lines: Iterable[tuple[int, str]]) -> list[int]:
    """Returns the numbers of those of the numbered lines on which the code starts, however it is wrapped."""
    numbers = []
    starts = []
    text = bytearray()
    for number, line in lines:
        numbers.append(number)
        starts.append(len(text))
        text += _without_layout(line)
    found = set()
    for start in range(len(text) - code.length + 1):
        if zlib.crc32(text[start : start + code.length]) == code.hash:
            found.add(numbers[bisect_right(starts, start) - 1])
    return sorted(found)
