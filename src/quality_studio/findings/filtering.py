"""Chooses findings. `quality findings`, `quality triage` and the APIs all ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from quality_studio.findings.likeness import are_of_one_pattern, pattern_of
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import selects
from quality_studio.formats.words import KINDS, Kind, Severity, at_least


@dataclass(frozen=True, kw_only=True)
class FindingFilter:
    """A finding must meet every condition. Whether it counts is not one of them."""

    paths: Sequence[str] = ()
    kinds: Collection[Kind] = KINDS
    severity: Severity = "info"  # the least
    text: str = ""  # each of its words must be in the title, the problem, the quote or the fix, in any letter case
    like: ListedFinding | None = None

    def matches(self, finding: ListedFinding) -> bool:
        if finding.kind not in self.kinds or not at_least(finding.severity, self.severity):
            return False
        if self.like and not _is_like(finding, self.like):
            return False
        return selects(self.paths, finding.path) and _has_words(finding, self.text)


def _has_words(finding: ListedFinding, text: str) -> bool:
    if not text:
        return True
    searched = f"{finding.title} {finding.description} {finding.quote or ''} {finding.recommendation}".casefold()
    return all(word in searched for word in text.casefold().split())


def _is_like(finding: ListedFinding, example: ListedFinding) -> bool:
    """A sensor's rule says what it found. A reviewer's title does."""
    if finding.kind != example.kind or finding.rule_id != example.rule_id:
        return False
    return bool(example.sensor) or are_of_one_pattern(pattern_of(finding.title), pattern_of(example.title))
