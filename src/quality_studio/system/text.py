"""Bytes to text, and text that is fit to show."""

import re

import webencodings

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FOLDERS = re.compile(r"""(?<![\w:/.~…-])(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"`]+)+(?=[/\\][^\s/\\])""")


def decode(data: bytes) -> str:
    """The text that is hashed and reviewed: the BOM decides the encoding, else UTF-8, and lines end in LF."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors="backslashreplace")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_unicode(name: str) -> bool:
    """False for a file name whose bytes are not UTF-8."""
    return name.isascii() or name == name.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Spells out the characters that could steer a terminal or reorder a line. Keeps tabs and line ends."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int | None = None) -> str:
    """Folds white space, and ends in an ellipsis when the text is longer than `limit`."""
    return clip(" ".join(text.split()), limit)


def without_folders(text: str) -> str:
    """For stored documents: programs and the system name this machine's folders in their errors."""
    return _FOLDERS.sub("…", text)


def clip(text: str, limit: int | None) -> str:
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float) -> str:
    """Never rounded up."""
    return "less than 1%" if share < 0.01 else f"{int(share * 100)}%"
