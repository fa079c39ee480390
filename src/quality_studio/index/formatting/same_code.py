"""Whether two texts of a file are the same code, and where each piece of it went. In doubt they are not."""

import re
import string

from quality_studio.index.formatting import others
from quality_studio.index.formatting.c import CReader
from quality_studio.index.formatting.comments import have_same_comments
from quality_studio.index.formatting.javascript import JavaScriptReader
from quality_studio.index.formatting.python import PythonReader
from quality_studio.index.formatting.tokens import TokenReader
from quality_studio.index.languages import language_of
from quality_studio.index.parsing import parse, source_bytes

_READERS: dict[str | None, type[TokenReader]] = {
    "c": CReader,
    "cpp": CReader,
    "csharp": others.CSharpReader,
    "go": others.GoReader,
    "java": others.JavaReader,
    "javascript": JavaScriptReader,
    "kotlin": others.LineBoundReader,
    "php": others.PhpReader,
    "python": PythonReader,
    "ruby": others.LineBoundReader,
    "rust": others.RustReader,
    "tsx": JavaScriptReader,
    "typescript": JavaScriptReader,
}
_HEADER = re.compile(r"(?:\s+|#!/.*|<\?php|//.*|/\*(?s:.*?)\*/)*+")
_HEADER_WITH_HASHES = re.compile(r"(?:\s+|#.*|<\?php|//.*|/\*(?s:.*?)\*/)*+")
_LETTERS = set(string.ascii_letters) - set("bfruBFRU")  # those may come and go as the prefix of a string
_NO_LETTERS = bytes(code for code in range(256) if chr(code) not in _LETTERS)


def is_same_code(path: str, before: str, after: str) -> bool:
    """Whether the texts differ in nothing but layout and a licence header.

    Give it unmasked texts: two masked ones may hide different secrets.
    """
    return before == after or read_alike(path, before, after) is not None


def read_alike(path: str, before: str, after: str) -> tuple[TokenReader, TokenReader] | None:
    """Returns the tokens of both texts, which match one to one, or None if the texts are not the same code."""
    if _letters(path, before) != _letters(path, after):  # this spares most edits the parser
        return None
    old = _read(path, before)
    new = _read(path, after) if old else None
    if old and new and old.agrees_with(new) and have_same_comments(old, new):
        return old, new
    return None


def _letters(path: str, text: str) -> int:
    """Counts the letters below the opening comments."""
    header = _HEADER_WITH_HASHES if language_of(path) in ("python", "ruby", "php") else _HEADER
    return len(source_bytes(header.sub("", text, count=1)).translate(None, _NO_LETTERS))


def _read(path: str, text: str) -> TokenReader | None:
    reader_class = _READERS.get(language_of(path))
    tree = parse(path, text) if reader_class else None
    if reader_class is None or tree is None or tree.root_node.has_error:
        return None
    reader = reader_class(source_bytes(text), tree.root_node)
    reader.read()
    return reader
