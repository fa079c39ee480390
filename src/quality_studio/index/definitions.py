"""The functions and types that a source file defines."""

from collections import Counter
from typing import Literal

from quality_studio.formats.record import Record
from quality_studio.index.languages import find_language

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Definition(Record, frozen=True):
    """A function, method or type. Lines start at 1 and include `end_line`; offsets count code points."""

    symbol_id: str  # the qualified name, told apart among overloads; holds no line number
    name: str
    role: Literal["function", "type"]
    line: int  # of its first decorator or doc comment
    end_line: int
    start: int  # text[start:end] is the definition with its decorators and doc comment
    end: int
    signature: str  # the header on one line, without the body
    public: bool


def definitions(path: str, text: str) -> list[Definition]:
    """Returns the definitions in source order, each type before its members. What a function holds is part of it."""
    # Imported here, so that a command that parses nothing does not pay for them.
    from quality_studio.index.outline import outline
    from quality_studio.index.parsing import parse, source_bytes

    language = find_language(path)
    tree = parse(path, text)
    if language is None or tree is None:
        return []
    source = source_bytes(text)
    entries = list(outline(tree.root_node, source, language.definitions))
    offsets: set[int] = set()
    for entry in entries:
        offsets.update((entry.start_byte, entry.end_byte))
    positions = _positions(source, offsets)

    occurrences: Counter[str] = Counter()
    result = []
    for entry in entries:
        symbol_id = entry.symbol_id
        occurrences[symbol_id] += 1
        if occurrences[symbol_id] > 1:
            symbol_id += f" #{occurrences[symbol_id]}"
        start, line = positions[entry.start_byte]
        end, end_line = positions[entry.end_byte]
        result.append(
            Definition(
                symbol_id=symbol_id,
                name=entry.name,
                role=entry.role,
                line=line,
                end_line=end_line,
                start=start,
                end=end,
                signature=entry.signature,
                public=entry.public,
            )
        )
    return result


def _positions(source: bytes, byte_offsets: set[int]) -> dict[int, tuple[int, int]]:
    """Returns the code point offset and the line of each byte offset, in one pass."""
    positions = {}
    previous = 0
    code_points = 0
    line = 1
    for offset in sorted(byte_offsets):
        between = source[previous:offset]
        code_points += len(between.translate(None, _CONTINUATION_BYTES))
        line += between.count(b"\n")
        positions[offset] = (code_points, line)
        previous = offset
    return positions
