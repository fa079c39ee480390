"""Bands, and what triage does to a score."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from quality_studio.formats.record import Record
from quality_studio.formats.words import Severity

Band = Literal["A", "B", "C", "D", "F"]
Score = Annotated[int, Meta(ge=0, le=100)]

WEIGHTS: dict[Severity, int] = {"critical": 16, "high": 8, "medium": 4, "low": 2, "info": 1}
_MOST_GIVEN_BACK: dict[Severity, int] = {"critical": 40, "high": 20, "medium": 10, "low": 3, "info": 0}


class Grade(Record, frozen=True):
    score: Score
    band: Band
    rationale: str


def band_of(score: float) -> Band:
    return "A" if score >= 90 else "B" if score >= 80 else "C" if score >= 70 else "D" if score >= 60 else "F"


def grade(score: int, rationale: str) -> Grade:
    return Grade(score, band_of(score), rationale)


def effective_score(score: int, findings: Iterable[tuple[Severity, bool]]) -> int:
    """The score after triage. `findings` gives each one's severity and whether it is excluded."""
    total = included = allowance = 0
    for severity, excluded in findings:
        total += WEIGHTS[severity]
        if excluded:
            allowance += _MOST_GIVEN_BACK[severity]
        else:
            included += WEIGHTS[severity]
    if included == total:
        return score
    rounded_half_up = (2 * (100 * total - (100 - score) * included) + total) // (2 * total)
    return min(rounded_half_up, score + allowance)
