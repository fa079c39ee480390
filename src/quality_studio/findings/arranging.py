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
_ExamplesByWord = dict[str, list[ListedFinding]]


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
    by_rule: dict[tuple[str, str], _ExamplesByWord] = defaultdict(lambda: defaultdict(list))
    known: dict[tuple[str, str, frozenset[str]], ListedFinding] = {}
    examples = []
    for finding in findings:
        words = frozenset([finding.rule_id]) if finding.sensor else pattern_of(finding.title)
        key = finding.kind, finding.rule_id, words
        if key not in known:
            known[key] = _find_or_add_example(finding, words, by_rule[finding.kind, finding.rule_id])
        examples.append(known[key])
    return examples


def _find_or_add_example(finding: ListedFinding, words: frozenset[str], by_word: _ExamplesByWord) -> ListedFinding:
    """A like title has most of these words, so it cannot lack all of the rarest. That spares most comparisons."""
    rarest_first = sorted(words, key=lambda word: (len(by_word[word]), word))
    for word in rarest_first[: len(words) - int(SHARE_OF_ONE_PATTERN * len(words))]:
        for example in by_word[word]:
            if is_like(finding, example):
                return example
    for word in words:
        by_word[word].append(finding)
    return finding
