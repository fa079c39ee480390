"""Converts a tool's lines and columns to ours, where only LF ends a line and columns count code points."""

import re
from bisect import bisect

from quality_studio.formats.finding import Position, Range

# The other characters that end a line for these languages' tools.
SCRIPT_BREAKS = "\u2028\u2029"
CSHARP_BREAKS = "\u2028\u2029\x85"


def range_of(text: str, start: int, end: int) -> Range:
    """Returns the range between two offsets in a text."""
    return Range(_position_at(text, start), _position_at(text, end))


def _position_at(text: str, offset: int) -> Position:
    return Position(line=text.count("\n", 0, offset) + 1, column=offset - text.rfind("\n", 0, offset))


def _line_starts(text: str, breaks: str) -> list[int]:
    return [0] + [match.end() for match in re.finditer(f"[{breaks}]", text)]


class PositionConverter:
    """Converts the positions that a tool reports in one file.

    `utf16` says whether the tool's columns count UTF-16 units, and `breaks` what else ends a line for it.
    """

    def __init__(self, text: str | None, *, utf16: bool = True, breaks: str = "") -> None:
        self._text = text or ""
        self._utf16 = utf16
        self._our_starts = _line_starts(self._text, "\n")
        self._tool_starts = _line_starts(self._text, "\n" + breaks)
        self._last_line = len(self._tool_starts)
        self._tool_starts.append(len(self._text) + 1)  # so that the last line too ends before the next start

    def range(
        self, line: int | None, column: int | None = None, end_line: int | None = None, end_column: int | None = None
    ) -> Range | None:
        """Returns our range, or None if the text has no such line. With no end, it runs to the end of the line."""
        if not self._text or line is None or not 1 <= line <= self._last_line:
            return None
        start = self._position(line, column or 1)
        end_line = end_line or line
        if end_line > self._last_line:
            end_line = self._last_line
            end_column = None
        end = self._position(end_line, end_column)
        return Range(start, max(start, end))

    def _position(self, line: int, column: int | None) -> Position:
        offset = self._offset(max(line, 1), column)
        our_line = bisect(self._our_starts, offset)
        return Position(line=our_line, column=offset - self._our_starts[our_line - 1] + 1)

    def _offset(self, line: int, column: int | None) -> int:
        """Returns the offset of the tool's position in the text. No column stands for the end of the line."""
        line_start = self._tool_starts[line - 1]
        line_end = self._tool_starts[line] - 1
        if column is None:
            return line_end
        units_before = max(column - 1, 0)
        before = self._text[line_start : min(line_end, line_start + units_before)]
        if self._utf16:
            before = before.encode("utf-16-le")[: 2 * units_before].decode("utf-16-le", "ignore")
        return line_start + len(before)
