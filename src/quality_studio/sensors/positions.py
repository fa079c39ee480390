"""A tool's lines and columns as ours: lines end in LF alone, and columns count code points."""

import re
from bisect import bisect

from quality_studio.formats.finding import Position, Range

# What else ends a line for these languages' tools.
SCRIPT_BREAKS = "\u2028\u2029"
CSHARP_BREAKS = "\u2028\u2029\x85"


def range_of(text: str, start: int, end: int) -> Range:
    """From offsets in our own text."""
    return Range(*(Position(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)) for at in (start, end)))


class Positions:
    def __init__(self, text: str | None, *, utf16: bool = True, breaks: str = "") -> None:
        self._text = text = text or ""
        self._utf16 = utf16
        self._ours = [0, *(match.end() for match in re.finditer("\n", text))]
        self._theirs = [0, *(match.end() for match in re.finditer(f"[\n{breaks}]", text)), len(text) + 1]

    def range(
        self, line: int | None, column: int | None = None, end_line: int | None = None, end_column: int | None = None
    ) -> Range | None:
        """With no end, up to the end of the line. None for a line that the text does not have."""
        lines = len(self._theirs) - 1
        if not self._text or line is None or not 1 <= line <= lines:
            return None
        start = self._position(line, column or 1)
        end = self._position(end_line or line, end_column) if (end_line or line) <= lines else self._position(lines)
        return Range(start, max(start, end))

    def _position(self, line: int, column: int | None = None) -> Position:
        line = max(line, 1)
        first, last = self._theirs[line - 1], self._theirs[line] - 1
        before = self._text[first : last if column is None else min(last, first + max(column - 1, 0))]
        if self._utf16 and column is not None:
            before = before.encode("utf-16-le")[: 2 * max(column - 1, 0)].decode("utf-16-le", "ignore")
        offset = first + len(before)
        our_line = bisect(self._ours, offset)
        return Position(our_line, offset - self._ours[our_line - 1] + 1)
