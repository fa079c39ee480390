"""The short list that tells a reviewer why people called findings in other files false."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from quality_studio.findings.likeness import are_of_one_pattern, pattern_of
from quality_studio.formats.decision import Decision
from quality_studio.source.quotations import without_source
from quality_studio.system.text import count, one_line

_MOST_PATTERNS = 20
_MOST_COMPARED = 200  # patterns, the most frequent and the latest
_MOST_REASONS = 2  # of one pattern
_LONGEST_TITLE = 120
_LONGEST_REASON = 200


@dataclass(frozen=True)
class FalsePattern:
    """Findings that say much the same, and were called false."""

    line: str
    paths: frozenset[str]


def false_patterns(decisions: Iterable[Decision], mask: Callable[[str], str]) -> list[FalsePattern]:
    """Returns the most frequent first, and of equals the latest. A reason with no word in it teaches nothing."""
    by_words: dict[frozenset[str], list[Decision]] = {}
    for decision in sorted(decisions, key=_age, reverse=True):
        if decision.title and re.search(r"\w", decision.reason):
            by_words.setdefault(pattern_of(decision.title), []).append(decision)

    groups: dict[frozenset[str], list[Decision]] = {}
    for words in sorted(by_words, key=lambda words: -len(by_words[words])):
        alike = [known for known in groups if are_of_one_pattern(known, words)]
        if alike:
            groups[alike[0]] += by_words[words]
        elif len(groups) < _MOST_COMPARED:
            groups[words] = by_words[words]
    patterns = []
    for group in sorted(groups.values(), key=len, reverse=True)[:_MOST_PATTERNS]:
        patterns.append(FalsePattern(line=_line(group, mask), paths=frozenset(one.path for one in group)))
    return patterns


def _age(decision: Decision) -> tuple[str, str]:
    return decision.decided_at, decision.fingerprint


def _line(group: list[Decision], mask: Callable[[str], str]) -> str:
    title = one_line(without_source(mask(group[0].title)), _LONGEST_TITLE)
    line = f"- {title} ({count(len(group), 'time')})"
    for reason, _ in Counter(decision.reason for decision in group).most_common(_MOST_REASONS):
        line += f"\n  why false: {one_line(mask(reason), _LONGEST_REASON)}"
    return line


def list_for(patterns: Iterable[FalsePattern], own_paths: Collection[str], most_characters: int) -> str:
    """Returns as many as fit. What was only said of a call's own files is told with those."""
    lines = []
    for pattern in patterns:
        if len(pattern.line) < most_characters and not pattern.paths.issubset(own_paths):
            lines.append(pattern.line)
            most_characters -= len(pattern.line) + 1
    return "\n".join(lines)
