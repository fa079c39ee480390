"""Puts findings into an order of work, and like ones into groups."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

from quality_studio.findings.filtering import is_like
from quality_studio.findings.likeness import SHARE_OF_ONE_PATTERN, pattern_of
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.words import SEVERITIES

Order = Literal["severity", "verified", "new", "churn", "path"]


def in_order(findings: Iterable[ListedFinding], order: Order, churn: Mapping[str, int]) -> list[ListedFinding]:
    """Sorts by `order`, and then by the other measures as `Order` lists them. `churn` counts commits by path."""

    def rank(finding: ListedFinding) -> tuple[object, ...]:
        measures: dict[Order, object] = {
            "severity": SEVERITIES.index(finding.severity),
            "verified": finding.verdict != "upheld",
            "new": _newest_first(finding.first_seen, finding.may_be_older),
            "churn": -churn.get(finding.path, 0),
            "path": (finding.path, finding.line or 0),
        }
        return measures[order], *measures.values()

    return sorted(findings, key=rank)


@lru_cache(maxsize=1000)
def _newest_first(day: str | None, may_be_older: bool) -> tuple[int, bool]:
    digits = "".join(filter(str.isdecimal, day or ""))
    return -int(digits or 0), may_be_older


def examples_of(findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """Returns for each finding an earlier one that it is like, or itself. Those with one example are a group."""
    by_rule: dict[tuple[str, str], _Examples] = defaultdict(_Examples)
    return [by_rule[finding.kind, finding.rule_id].find_or_add(finding) for finding in findings]


class _Examples:
    """Those of one rule. To compare many titles at once, a set of examples is an integer with a bit for each."""

    def __init__(self) -> None:
        self._examples: list[ListedFinding] = []
        self._by_word: dict[str, int] = defaultdict(int)

    def find_or_add(self, finding: ListedFinding) -> ListedFinding:
        words = frozenset([finding.rule_id]) if finding.sensor else pattern_of(finding.title)
        candidates = self._sharing(words, int(SHARE_OF_ONE_PATTERN * len(words)) + 1)
        while candidates:
            index = candidates.bit_length() - 1
            if is_like(finding, self._examples[index]):
                return self._examples[index]
            candidates ^= 1 << index
        for word in words:
            self._by_word[word] |= 1 << len(self._examples)
        self._examples.append(finding)
        return finding

    def _sharing(self, words: frozenset[str], least: int) -> int:
        """Returns the examples that have at least so many of these words."""
        with_at_least = [(1 << len(self._examples)) - 1] + [0] * least  # by the number of words
        for word in words:
            for number in range(least, 0, -1):
                with_at_least[number] |= with_at_least[number - 1] & self._by_word[word]
        return with_at_least[least]
