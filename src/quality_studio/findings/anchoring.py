"""Ties a finding to code: by its quote when it is reported, and again after the file has changed."""

import re
import zlib
from collections.abc import Container, Iterator
from itertools import islice

from quality_studio.formats.finding import Surroundings
from quality_studio.units.source_file import GAP, SourceFile, Span

_LINE_PREFIX = re.compile(r"^[ \t]*(?:\+?L?\d+[ \t]*[|:→\t]|\+)", re.MULTILINE)
_FENCE = re.compile(r"^\s*```\w*\n|^\s*`+|`+\s*$")
_BREAKS = re.compile(rf"\.\.\.|…|{GAP}|\n")
_MASK = re.compile(r"(\[MASKED\]\**)")
_TOKEN = re.compile(r"[^\W_]+|\S")
_TRAILING = re.compile(r"[,;](?=\s*(?:[)\]}]|$))")
_LONGEST_STATEMENT = 8
_SHORTEST_FRAGMENT = 6
_NEIGHBOURS = 3
_HEADERS = 3
_HEADER_WEIGHT = 10  # more than all neighbours together


def occurrences(source: SourceFile, quote: str, within: Span | None = None) -> list[Span]:
    """Every place that the quote can mean. Forgives a line prefix, a fence and left-out text, but no wrong code."""

    def find(text: str) -> list[Span]:
        return _inside(source.find(text), within)

    bare = _LINE_PREFIX.sub("", _FENCE.sub("", quote))
    for text in dict.fromkeys((quote, _LINE_PREFIX.sub("", quote), bare)):
        if spans := find(text):
            return spans
    fragments = [fragment.strip() for fragment in _BREAKS.split(bare) if fragment.strip()]
    longest = max(fragments, key=len, default="")
    return find(longest) if len(longest) >= _SHORTEST_FRAGMENT and all(map(find, fragments)) else []


def _inside(spans: list[Span], within: Span | None) -> list[Span]:
    return [span for span in spans if not within or (within[0] <= span[0] and span[1] <= within[1])]


def nearest(
    source: SourceFile, spans: list[Span], quote: str, lines: tuple[int, int], taken: Container[Span] = ()
) -> Span:
    """Chooses between equal matches by the claimed lines. `taken` ones already carry a like finding."""
    length = len("".join(quote.split()))

    def rank(span: Span) -> tuple[bool, bool, bool, bool, int]:
        first, last = source.line_at(span[0]), source.line_at(span[1])
        claimed = first <= max(lines) and lines[0] <= last
        cut_short = len("".join(source.text[span[0] : span[1]].split())) > length
        return first != lines[0], not claimed, cut_short, span in taken, abs(first - lines[0])

    return min(spans, key=rank)


def surroundings_of(source: SourceFile, span: Span) -> Surroundings:
    twins = _exact(source, source.text[span[0] : span[1]])
    own = _neighbourhood(source, span)
    rival = max((_agreement(own, _neighbourhood(source, twin)) for twin in twins if twin != span), default=0)
    return Surroundings(" ".join(own), twins.index(span) + 1 if span in twins else 1, len(twins), rival)


def follow(
    source: SourceFile, code: str, line: int, before: Surroundings | None, within: Span | None = None
) -> Span | None:
    """Where an earlier finding's code stands today, or None if it is gone."""
    spans = _exact(source, code) or _reformatted(source, code)
    inside = _inside(spans, within)
    if not inside or before is None:
        return min(inside, key=lambda span: abs(source.line_at(span[0]) - line), default=None)
    old = before.lines.split()
    agreement = {span: _agreement(old, _neighbourhood(source, span)) for span in inside}
    same_place = spans[before.occurrence - 1 : before.occurrence] if len(spans) == before.occurrences else []
    best = max(inside, key=lambda span: (agreement[span], span in same_place, -abs(source.line_at(span[0]) - line)))
    if before.occurrences == 1 or (within and len(spans) >= before.occurrences):
        return best
    if best in same_place and not _left_its_header(source, old, best):
        return best
    # A copy that fits no better than a twin did is that twin. Neighbours decide only where the headers cannot.
    perfect = _agreement(old, old)
    step = _HEADER_WEIGHT if perfect // _HEADER_WEIGHT > before.rival // _HEADER_WEIGHT else 1
    return None if agreement[best] // step <= before.rival // step < perfect // step else best


def likeness(before: Surroundings, now: Surroundings) -> int:
    return _agreement(before.lines.split(), now.lines.split())


def _left_its_header(source: SourceFile, old: list[str], span: Span) -> bool:
    """Whether a line that enclosed the code still stands, and not around this copy. If so, nothing was renamed."""
    lost = {item for item in old if item[0] == "^"} - set(_neighbourhood(source, span))
    return bool(lost) and any(_short_hash("^", line) in lost for line in source.lines)


def _reformatted(source: SourceFile, code: str) -> list[Span]:
    """The code after a formatter changed its quotation marks, or its commas and semicolons at an end."""
    tokens = _TOKEN.findall(_TRAILING.sub("", code))
    if not tokens:
        return []
    parts = (
        "[\"']" if token in "\"'" else rf"(?:[,;]\s*)?\{token}" if token in ")]}" else re.escape(token)
        for token in tokens
    )
    pattern = r"(?<!\w)" * tokens[0].isalnum() + r"\s*".join(parts) + r"(?!\w)" * tokens[-1].isalnum()
    return [match.span() for match in re.finditer(pattern, source.text)]


def statement_around(source: SourceFile, line: int) -> int:
    """The first line of the short statement whose round or square brackets hold this line."""
    for header in source.headers(line):
        text = source.lines[header - 1].rstrip()
        if line - header > _LONGEST_STATEMENT or not text.endswith(("(", "[", ",", "\\")):
            break
        line = header
    return line


def _exact(source: SourceFile, code: str) -> list[Span]:
    squeezed = "".join(code.split())
    spans = [span for span in source.find(code) if "".join(source.text[span[0] : span[1]].split()) == squeezed]
    pieces = _MASK.split(code)
    if spans or len(pieces) == 1 or not pieces[0].strip():
        return spans
    # The quote was masked where gitleaks is installed, and here it is not.
    pattern = re.compile(
        "".join(f".{{{len(text)}}}" if index % 2 else re.escape(text) for index, text in enumerate(pieces))
    )
    return [match.span() for match in pattern.finditer(source.text)]


def _neighbourhood(source: SourceFile, span: Span) -> list[str]:
    """Short hashes of the lines that enclose the span, of its own line, and of those before and after it."""
    first, last = source.line_at(span[0]) - 1, source.line_at(span[1]) - 1
    groups = {
        "^": _first((source.lines[number - 1] for number in source.headers(first + 1)), _HEADERS),
        "=": [source.lines[first]],
        "<": _first((source.lines[index] for index in range(first - 1, -1, -1)), _NEIGHBOURS),
        ">": _first((source.lines[index] for index in range(last + 1, len(source.lines))), _NEIGHBOURS),
    }
    return [_short_hash(side, line) for side in groups for line in groups[side]]


def _short_hash(side: str, line: str) -> str:
    return f"{side}{zlib.crc32(line.strip().encode()) & 0xFFFF:04x}"


def _first(lines: Iterator[str], count: int) -> list[str]:
    """The first lines that hold more than punctuation."""
    return list(islice((line for line in lines if line.strip(" \t{}()[];,")), count))


def _agreement(old: list[str], new: list[str]) -> int:
    """Enclosing lines weigh most: they stay when lines are added next to the code."""
    return sum(_HEADER_WEIGHT if item[0] in "^=" else 1 for item in set(old) & set(new))
