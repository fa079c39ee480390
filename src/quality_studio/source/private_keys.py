"""Finds the base64 body of a private key, however source code spells it.

The markers prove nothing, since parsers name them too. So only runs that look like key material count, and whatever
stands between them (quotes, `+`, `append(`, real code) stays readable.
"""

import re
from collections.abc import Iterator

_MARKER = r"BEGIN[A-Z0-9 ]{0,24} PRIVATE KEY(?: BLOCK)?"
# How RSA and P-256 keys, and keys of OpenSSH, begin when the markers were left out.
_BARE = r"MII[A-Za-z0-9+/]{3}IBA(?:DANBgkq|AK[BC])|MIGHAgEAMBMGByqGSM49|b3BlbnNzaC1rZXktdjEA"
KEY_START = f"{_MARKER}|{_BARE}"

_START = re.compile(f"(?P<marker>{_MARKER})|{_BARE}")
_ESCAPE = r"\\++[nrt]|&#x?[0-9A-Fa-f]{1,3};|%0[AD]"
_PIECE = re.compile(
    rf"(?P<stop>-{{4}} ?(?:BEGIN|END) )|{_ESCAPE}|(?P<run>=?(?:[A-Za-z0-9+/]++|\\/|%2[BF]|\\u002[Bb])++={{0,2}})|\\++"
)
_OPENS = re.compile(r"""(?:^[ \t#*/>;+-]*|["'`]|\\[nr])\Z""", re.MULTILINE)
_CLOSES = re.compile(rf"""[ \t]*+(?:[\r\n]|\Z)|["'`\\]|{_ESCAPE}| ?-{{4}}""")
_BEFORE_END = re.compile(rf"(?:\s|{_ESCAPE})*+(?:=[A-Za-z0-9+/]{{4}}(?:\s|{_ESCAPE})*+)?-{{4}}")
_NOT_LOWER = re.compile(r"[A-Z0-9+/]")
_NAME = re.compile(r"(?:[A-Z]{0,4}[a-z]{3,}[0-9]{0,3}|[A-Z][a-z]|[/+=])++[A-Z0-9]{0,4}|[A-Z0-9]{1,15}")
_LONGEST_GAP = 400  # Room for armor headers and for the code that joins two literals.


def key_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each run of key material in the text."""
    position = 0
    while start := _START.search(text, position):
        body_start = start.start()
        if start["marker"]:
            body_start = start.end()
        spans, body_end = _read_body(text, body_start)
        yield from spans
        position = max(body_end, start.end())


def _read_body(text: str, position: int) -> tuple[list[tuple[int, int]], int]:
    """Returns the runs of key material from `position` on, and where the last of them ends."""
    body: list[tuple[int, int]] = []
    after_full_line = False
    for piece in _PIECE.finditer(text, position):
        if piece["stop"] or piece.start() - position > _LONGEST_GAP:
            break
        run = piece["run"]
        if not run:
            continue
        is_full_line = _is_full_line(piece)
        may_be_last_line = bool(body) and (after_full_line or run.startswith("="))
        if is_full_line or (may_be_last_line and _is_last_line(piece)):
            body.append(piece.span())
            position = piece.end()
            after_full_line = is_full_line
        elif piece.end() - position > _LONGEST_GAP:
            break
    return body, position


def _is_full_line(piece: re.Match[str]) -> bool:
    run = piece[0]
    if len(run) >= 40:
        return _looks_random(run) or _stands_alone(piece)
    return len(run) >= 16 and _looks_random(run) and (run.startswith("MII") or _stands_alone(piece))


def _is_last_line(piece: re.Match[str]) -> bool:
    """Whether the run ends a key. A last line may be as short as a word, so it needs more evidence than a full one."""
    run = piece[0]
    if len(run) < 4:
        return False
    if _BEFORE_END.match(piece.string, piece.end()):
        return True
    return _stands_alone(piece) and ("=" in run or not _NAME.fullmatch(run))


def _looks_random(run: str) -> bool:
    # Six in ten characters of base64 are not lower case; in a long name, two in ten.
    if len(_NOT_LOWER.findall(run)) < 0.3 * len(run):
        return False
    return len(run) >= 64 or not _NAME.fullmatch(run)


def _stands_alone(piece: re.Match[str]) -> bool:
    """Whether the run is a whole line, or a whole line of a string literal."""
    text = piece.string
    start = piece.start()
    return bool(_CLOSES.match(text, piece.end()) and _OPENS.search(text, max(0, start - 120), start))
