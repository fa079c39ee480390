"""Bands, and what findings and triage do to a score."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from quality_studio.formats.record import Record
from quality_studio.formats.words import Severity

Band = Literal["A", "B", "C", "D", "F"]
Score = Annotated[int, Meta(ge=0, le=100)]

WEIGHTS: dict[Severity, int] = {"critical": 16, "high": 8, "medium": 4, "low": 2, "info": 1}
_MOST_GIVEN_BACK: dict[Severity, int] = {"critical": 40, "high": 20, "medium": 10, "low": 3, "info": 0}


class _ScoreRange(NamedTuple):
    lowest: int
    highest: int


# The band that goes with the worst finding that counts.
_BAND_OF_WORST: dict[Severity, _ScoreRange] = {
    "critical": _ScoreRange(0, 59),
    "high": _ScoreRange(60, 69),
    "medium": _ScoreRange(70, 79),
    "low": _ScoreRange(80, 89),
    "info": _ScoreRange(90, 100),
}


class Grade(Record, frozen=True):
    score: Score
    band: Band
    rationale: str


def band_of(score: float) -> Band:
    if score >= 90:
        return "A"
    if score >= 80:
        return "B"
    if score >= 70:
        return "C"
    if score >= 60:
        return "D"
    return "F"


def grade(score: int, rationale: str) -> Grade:
    return Grade(score, band_of(score), rationale)


def effective_score(score: int, findings: Iterable[tuple[Severity, bool]]) -> int:
    """Returns the score after triage. `findings` gives each one's severity and whether it is excluded.

    The points that the reviewer took off are shared among the findings by weight. An excluded finding gives its share
    back, up to a limit for its severity.
    """
    total_weight = 0
    included_weight = 0
    most_given_back = 0
    for severity, excluded in findings:
        total_weight += WEIGHTS[severity]
        if excluded:
            most_given_back += _MOST_GIVEN_BACK[severity]
        else:
            included_weight += WEIGHTS[severity]
    if included_weight == total_weight:
        return score
    # This is 100 - (100 - score) * included_weight / total_weight, rounded half up with no floating point.
    numerator = 100 * total_weight - (100 - score) * included_weight
    rounded = (2 * numerator + total_weight) // (2 * total_weight)
    return min(rounded, score + most_given_back)


def shown_score(score: int, findings: Sequence[tuple[Severity, bool]]) -> int:
    """Returns the score after triage, held to the findings that count. `findings` is as for `effective_score`.

    It is never above the band of the worst finding that counts. Where a worse one is excluded, it is never below that
    band either: the points that the reviewer took off for that one cannot be told from the rest.
    """
    counting_weight = 0
    excluded_weight = 0
    allowed = _BAND_OF_WORST["info"]  # also with no finding left
    for severity, excluded in findings:
        weight = WEIGHTS[severity]
        if excluded:
            excluded_weight = max(excluded_weight, weight)
        elif weight > counting_weight:
            counting_weight = weight
            allowed = _BAND_OF_WORST[severity]
    if excluded_weight:
        score = effective_score(score, findings)
    if excluded_weight > counting_weight:
        score = max(score, allowed.lowest)
    return min(score, allowed.highest)
