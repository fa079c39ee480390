"""The user's rules in `.quality/scope.json`."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal
from unicodedata import normalize

import msgspec
import re2  # type: ignore[import-untyped]

from quality_studio.errors import QualityError
from quality_studio.formats.layout import SCOPE
from quality_studio.formats.record import Record
from quality_studio.repo.text import decode

_EXAMPLE = '{"rules": [{"action": "exclude", "pattern": "legacy/", "reason": "Being replaced."}]}'


class Rule(Record, frozen=True, forbid_unknown_fields=True):
    action: Literal["include", "exclude"]
    pattern: str
    reason: Annotated[str, msgspec.Meta(max_length=500)] = ""


class _Document(Record, frozen=True, forbid_unknown_fields=True):
    rules: list[Rule]
    schema: str = msgspec.field(default="", name="$schema")


class Rules:
    """All patterns in one automaton: a path costs the same however many there are, and none can make it hang."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        options = re2.Options()
        options.dot_nl, options.log_errors, options.max_mem = True, False, 64 << 20
        self._patterns = re2.Set.SearchSet(options)
        for number, rule in enumerate(rules, 1):
            if rule.action == "exclude" and not rule.reason.strip():
                raise _invalid(f"rule {number} excludes {rule.pattern!r} without a reason", 'Add a "reason" to it.')
            try:
                self._patterns.Add(_regex(normalize("NFC", rule.pattern)))
            except (ValueError, re2.error) as error:
                cause = f"the pattern {rule.pattern!r} of rule {number} cannot be used ({error})"
                raise _invalid(cause, "Write it as in a .gitignore file at the repository's root.") from error
        try:
            self._patterns.Compile()
        except re2.error as error:
            raise _invalid("its patterns are too many or too long", "Name folders instead of files.") from error

    def last_match(self, path: str) -> Rule | None:
        matches: list[int] | None = self._patterns.Match(normalize("NFC", path).encode(errors="replace"))
        return self._rules[max(matches)] if matches else None


def parse_rules(data: bytes) -> Rules:
    try:
        return Rules(msgspec.json.decode(decode(data), type=_Document).rules)
    except msgspec.DecodeError as error:
        raise _invalid(str(error), f"Write it as plain JSON like {_EXAMPLE}") from error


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


def _invalid(cause: str, next_step: str) -> QualityError:
    return QualityError("invalid-scope", f"{SCOPE} is not valid: {cause}.", next_step)
