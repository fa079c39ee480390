"""The masked text of a file, as it is shown to a reviewer and searched for quotes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from quality_studio.formats.finding import Position, Range
from quality_studio.index.definitions import Definition

Span = tuple[int, int]  # offsets into the text; the end is exclusive
GAP = "⋮"


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line, and one past the last."""
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    @cached_property
    def definitions(self) -> list[Definition]:
        from quality_studio.index.definitions import definitions

        return definitions(self.path, self.text)

    def enclosing(self, line: int) -> list[Definition]:
        """The definitions around a line, outermost first."""
        return [found for found in self.definitions if found.line <= line <= found.end_line]

    def headers(self, line: int) -> Iterator[int]:
        """The lines that a line is indented under, innermost first. Needs no grammar."""
        while line := self._parents[line]:
            yield line

    @cached_property
    def _parents(self) -> list[int]:
        parents = [0]
        open_lines: list[tuple[int, int]] = []
        for number, line in enumerate(self.lines, 1):
            code = line.lstrip()
            depth = len(line) - len(code)
            continues = not code or code[0] in ")]{}"  # such a line belongs to the header before it
            while not continues and open_lines and open_lines[-1][0] >= depth:
                open_lines.pop()
            parents.append(open_lines[-1][1] if open_lines else 0)
            if not continues:
                open_lines.append((depth, number))
        return parents

    def line_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.lines))

    def range_of(self, span: Span) -> Range:
        first, last = self.line_at(span[0]), self.line_at(span[1])
        return Range(
            Position(first, span[0] - self.starts[first - 1] + 1), Position(last, span[1] - self.starts[last - 1] + 1)
        )

    def span_of(self, found: Range) -> Span | None:
        if not 1 <= found.start.line <= found.end.line <= len(self.lines):
            return None
        start, end = (
            self.starts[place.line - 1] + max(0, min(place.column - 1, len(self.lines[place.line - 1])))
            for place in (found.start, found.end)
        )
        return start, end

    def numbered(self, span: Span | None = None) -> str:
        """The text with a number before each line that is not blank."""
        start, end = span or (0, len(self.text))
        first = self.line_at(start) if start else 1
        if start and self.text[self.starts[first - 1] : start].isspace():
            start = self.starts[first - 1]
        lines = self.text[start:end].removesuffix("\n").split("\n")
        return "\n".join([f"{number}|{line}" if line else "" for number, line in enumerate(lines, first)])

    def excerpt(self, numbers: Iterable[int]) -> str:
        """Chosen lines, numbered, with a mark wherever lines are left out."""
        return "\n".join(f"{number}|{self.lines[number - 1]}" if number else GAP for number in self.with_gaps(numbers))

    def with_gaps(self, numbers: Iterable[int]) -> Iterator[int]:
        """The numbers in order, with 0 wherever lines are left out."""
        previous = 0
        for number in sorted(set(numbers)):
            if 1 <= number <= len(self.lines):
                if number > previous + 1:
                    yield 0
                yield number
                previous = number
        if previous < len(self.lines):
            yield 0

    @cached_property
    def _squeezed(self) -> tuple[str, list[int]]:
        lines = ["".join(line.split()) for line in self.lines]
        return "".join(lines), list(accumulate(map(len, lines), initial=0))

    def find(self, quote: str, limit: int = 2000) -> list[Span]:
        """Where the quote stands, whatever its spacing. A match starts a word, and is extended to the end of one."""
        needle = "".join(quote.split())
        text = self._squeezed[0]
        spans: list[Span] = []
        at = text.find(needle) if needle else -1
        while at >= 0 and len(spans) < limit:
            start, end = self._offset(at), self._offset(at + len(needle) - 1) + 1
            if not self._inside_word(start):
                while self._inside_word(end):
                    end += 1
                spans.append((start, end))
            at = text.find(needle, at + 1)
        return spans

    def _offset(self, squeezed_offset: int) -> int:
        starts = self._squeezed[1]
        index = bisect_right(starts, squeezed_offset) - 1
        line, remaining, column = self.lines[index], squeezed_offset - starts[index], 0
        for word in line.split():
            column = line.index(word, column)
            if remaining < len(word):
                break
            remaining -= len(word)
            column += len(word)
        return self.starts[index] + column + remaining

    def _inside_word(self, offset: int) -> bool:
        pair = self.text[offset - 1 : offset + 1] if offset else ""
        return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()
