"""Path patterns as in a `.gitignore` file at the repository's root, with `{a,b}` as in a shell."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import re2  # type: ignore[import-untyped]

from quality_studio.source.braces import expand_braces


class Patterns:
    """All patterns in one automaton: a path costs the same however many there are, and none can make it hang."""

    def __init__(self, patterns: Sequence[str], noun: str) -> None:
        """Raises `ValueError` for a bad pattern. The message says where it is with `noun`, as in "rule 2"."""
        options = re2.Options()
        options.dot_nl = True
        options.log_errors = False
        options.max_mem = 64 * 2**20
        self._count = len(patterns)
        self._set = re2.Set.SearchSet(options)
        for number, pattern in enumerate(patterns, 1):
            try:
                self._set.Add(_regex_with_braces(normalize("NFC", pattern)))
            except (ValueError, re2.error) as error:
                raise ValueError(f"the pattern {pattern!r} of {noun} {number} cannot be used ({error})") from None
        try:
            self._set.Compile()
        except re2.error:
            raise ValueError("its patterns are too many or too long: name folders instead of files") from None

    def last_match(self, path: str) -> int | None:
        """Returns the index of the last pattern that matches the path, or None if none does."""
        return max(self._matches(path), default=None)

    def unmatched(self, paths: Iterable[str]) -> list[int]:
        """Returns the index of each pattern that matches none of the paths."""
        indexes = set(range(self._count))
        for path in paths:
            if not indexes:
                break
            indexes.difference_update(self._matches(path))
        return sorted(indexes)

    def _matches(self, path: str) -> list[int]:
        return self._set.Match(normalize("NFC", path).encode(errors="replace")) or []


def _regex_with_braces(pattern: str) -> str:
    """The pattern also matches as it is written, since a template's folder may be named `{{ name|join(a,b) }}`."""
    regexes = [_regex(pattern)]
    for alternative in expand_braces(pattern):
        if alternative not in (pattern, ""):
            regexes.append(_regex(re.sub("/{2,}", "/", alternative)))
    return "|".join(f"(?:{regex})" for regex in regexes)


def _regex(pattern: str) -> str:
    # Importing pathspec takes longer than listing a small repository, and most have no rules.
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    if pattern.startswith("!"):
        raise ValueError('a leading "!" is not needed, since "action" includes or excludes')
    if re.search(r"\\\w", pattern):
        raise ValueError('folders are separated by "/"')
    pattern = re.sub(r"^\./", "/", pattern)
    pattern = re.sub(r"/\*\*/$", "/*/", pattern)  # The same to git, but pathspec reads `a/**/` as `a/`.
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(pattern)
    if regex is None:
        raise ValueError("it can match no file")
    return str(regex)
