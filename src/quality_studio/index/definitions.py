"""What the parser tells about a source file."""

from typing import Literal

from quality_studio.formats.record import Record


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
