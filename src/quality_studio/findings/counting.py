"""Whether a finding counts. Gates, grades, lists and reports all ask here."""

from typing import Literal

from quality_studio.formats.decision import DISMISSED
from quality_studio.formats.words import TriageState

WhyNotCounted = TriageState | Literal["refuted", "code gone"]


def is_excluded(state: TriageState, *, refuted: bool) -> bool:
    """Whether a person dismissed the finding or a verification refuted it. Such a finding gives points back."""
    return refuted or state in DISMISSED


def why_not_counted(state: TriageState, *, refuted: bool, code_gone: bool = False) -> WhyNotCounted | None:
    """Returns the reason why a finding does not count, or None if it counts.

    One that is unanchored, or is to be rechecked, counts like any other.
    """
    if state in DISMISSED:
        return state
    if refuted:
        return "refuted"
    if code_gone:
        return "code gone"
    return None
