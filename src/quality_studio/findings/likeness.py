"""How alike two titles are, and two lines of code."""

import re

from quality_studio.formats.hashes import hex_of

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_FILLERS = frozenset({"a", "an", "the", "is", "are", "in", "on", "of", "to", "for", "and"})
SIMILAR_CODE = 0.5  # an edit of a line usually leaves at least this `code_similarity`


def _words_of(title: str) -> set[str]:
    return set(_WORD.findall(title.casefold())) - _FILLERS


def claim_of(title: str) -> str:
    """Returns the short hash that a finding keeps of its first title."""
    return hex_of(" ".join(sorted(_words_of(title))) or title)[:8]


def titles_agree(one: str, other: str) -> bool:
    """Whether two titles have nearly the same words, or one only adds some. One word replaced can be another defect."""
    ours = _words_of(one)
    theirs = _words_of(other)
    shared = ours & theirs
    if not shared:
        return one == other
    share = len(shared) / len(ours | theirs)
    if shared in (ours, theirs):
        return share >= 0.5
    return share >= 0.8


def tokens_of(code: str) -> set[str]:
    return set(_TOKEN.findall(code.replace("'", '"')))


def code_similarity(ours: set[str], theirs: set[str]) -> float:
    """Returns the share of their tokens that two lines have in common. Punctuation alone counts for nothing."""
    shared = ours & theirs
    if not any(_WORD.match(token) for token in shared):
        return 0
    return len(shared) / len(ours | theirs)
