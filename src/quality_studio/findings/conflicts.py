"""Keeps the findings apart on the two sides of a sidecar that has merge markers."""

from msgspec.structs import replace

from quality_studio.findings.identity import with_own_fingerprint
from quality_studio.findings.triage import Triage
from quality_studio.formats.finding import Mark
from quality_studio.formats.review import Review


def told_apart(sides: list[Review], triage: Triage) -> list[Review]:
    """Returns the sides with a fingerprint of its own for each finding.

    Two branches give one fingerprint to two findings on the same code. It stays with the one that has a decision, or
    else with the older one, so the result is the same whichever branch was merged into the other.
    """
    # Git may have merged a finding into both sides, and left its mark on one.
    all_marks: dict[str, Mark] = {}
    for side in sides:
        all_marks |= side.marks
    sides = [replace(side, marks=all_marks | side.marks) for side in sides]

    keepers: dict[str, str] = {}  # the claim that keeps each fingerprint
    for side in sorted(sides, key=lambda review: review.reviewed_at):
        for finding in side.findings:
            claim = side.mark(finding).claim
            decision = triage.decisions.get(finding.fingerprint)
            if claim and (finding.fingerprint not in keepers or (decision and decision.claim == claim)):
                keepers[finding.fingerprint] = claim
    return [_without_collisions(side, keepers) for side in sides]


def _without_collisions(review: Review, keepers: dict[str, str]) -> Review:
    findings = []
    marks = dict(review.marks)
    for finding in review.findings:
        mark = review.mark(finding)
        if mark.claim and mark.claim != keepers[finding.fingerprint]:
            finding = with_own_fingerprint(finding, mark.claim)
            marks[finding.fingerprint] = mark
        findings.append(finding)
    return replace(review, findings=findings, marks=marks)
