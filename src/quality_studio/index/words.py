"""The words of a file, by which the files that may use or declare a name are found without parsing any."""

import re
import string
from functools import cache

from quality_studio.index.languages import find_language

# A word that starts with one of these marks says how the file uses the rest. Comments can mislead, so it is a hint.
TYPE_MARK = b":"
BASE_MARK = b"<"
FUNCTION_MARK = b"("
GLOBAL_USING = b"global using"

_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in _WORD_BYTES)
_ONLY_WORDS = bytes.maketrans(_OTHER_BYTES, b" " * len(_OTHER_BYTES))
_TYPE_KEYWORDS = (b"class", b"interface", b"struct", b"record", b"enum", b"trait", b"object", b"module", b"delegate")


def words_in(text: str) -> list[bytes]:
    """Returns the runs of ASCII letters, digits and underscores. A name such as `café` is found by its pieces."""
    return text.encode("utf-8", "replace").translate(_ONLY_WORDS).split()


def file_words(path: str, text: str) -> set[bytes]:
    data = b"\n" + text.encode("utf-8", "replace")
    words = set(data.translate(_ONLY_WORDS).split())
    language = find_language(path)
    if language is None:
        return words
    for keyword in words.intersection(_TYPE_KEYWORDS):
        for name, rest in _type_header(keyword, language.name).findall(data):
            words.add(TYPE_MARK + name)
            for base in rest.translate(_ONLY_WORDS).split():
                words.add(BASE_MARK + base)
    for name in _compiled(language.function_header).findall(data):
        words.add(FUNCTION_MARK + name)
    if b"global" in words and GLOBAL_USING in data:
        words.add(GLOBAL_USING)
    return words


@cache
def _type_header(keyword: bytes, language: str) -> re.Pattern[bytes]:
    """Returns a pattern for a type's name, and for the text that may name its bases."""
    if keyword == b"delegate":
        return re.compile(rb"delegate [^(;\n]{1,200}? (\w+)()[(<]")
    if language == "python":
        return re.compile(keyword + rb"[ \t]+(\w+)(?=([^:]{0,400}))")
    return re.compile(keyword + rb"[ \t]+(\w+)(?=([^{;]{0,400}))")


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
