"""The user's rules in `.quality/scope.json`."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import msgspec

from quality_studio.errors import QualityError
from quality_studio.formats.layout import SCOPE
from quality_studio.formats.record import Record
from quality_studio.source.patterns import Patterns
from quality_studio.system.text import decode

_EXAMPLE = '{"rules": [{"action": "exclude", "pattern": "legacy/", "reason": "Being replaced."}]}'


class ScopeRule(Record, frozen=True, forbid_unknown_fields=True):
    action: Literal["include", "exclude"]
    pattern: str
    reason: Annotated[str, msgspec.Meta(max_length=500)] = ""


class _ScopeFile(Record, frozen=True, forbid_unknown_fields=True):
    rules: list[ScopeRule]
    schema: str = msgspec.field(default="", name="$schema")


class ScopeRules:
    def __init__(self, rules: Sequence[ScopeRule]) -> None:
        self._rules = rules
        for number, rule in enumerate(rules, 1):
            if rule.action == "exclude" and not rule.reason.strip():
                raise _invalid(f"rule {number} excludes {rule.pattern!r} without a reason", 'Add a "reason" to it.')
        try:
            self._patterns = Patterns([rule.pattern for rule in rules], "rule")
        except ValueError as error:
            raise _invalid(str(error), "Write patterns as in a .gitignore file at the repository's root.") from None

    def last_match(self, path: str) -> ScopeRule | None:
        index = self._patterns.last_match(path)
        if index is None:
            return None
        return self._rules[index]

    def unmatched_patterns(self, paths: Iterable[str]) -> list[str]:
        return [self._rules[index].pattern for index in self._patterns.unmatched(paths)]


def parse_rules(data: bytes) -> ScopeRules:
    try:
        return ScopeRules(msgspec.json.decode(decode(data), type=_ScopeFile).rules)
    except msgspec.DecodeError as error:
        raise _invalid(str(error), f"Write it as plain JSON like {_EXAMPLE}") from error


def _invalid(cause: str, next_step: str) -> QualityError:
    return QualityError("invalid-scope", f"{SCOPE} is not valid: {cause}.", next_step)
