"""Brings the sensor verdict of a fresh security statement up to date, with no call."""

from typing import Literal

from msgspec.structs import replace

from quality_studio.formats.evidence import Evidence, security_of
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review, with_evidence
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.decisions import Triage
from quality_studio.state.summaries import ReviewSummary


def may_need_renewal(sensed: SensorResults, unit: Unit, summary: ReviewSummary, triage: Triage) -> bool:
    """Told without reading the sidecar."""
    today = security_of(sensed.evidence(unit), triage.dismisses)
    return not sensed.waits_for(unit) and (today.key if today else None) != (
        summary.sensed.key if summary.sensed else None
    )


def renewed(sensed: SensorResults, review: Review, triage: Triage) -> Review | Literal["review"] | None:
    """The statement under today's evidence, or None if it is the same; "review" if a finding is new to the agent."""
    unit = review.subject
    evidence = sensed.evidence(unit)
    known = {finding.fingerprint for finding in review.sensor_findings}
    found = (finding for item in evidence for finding in item.findings if finding.fingerprint not in known)
    if any(not triage.dismisses(finding.fingerprint, finding.severity) for finding in found):
        return "review"
    result = with_evidence(review, _with_what_still_holds(review, evidence), triage.dismisses)
    keys = {item.security.key if item.security else None for item in (review, result)}
    return result if len(keys) > 1 else None


def _with_what_still_holds(review: Review, evidence: list[Evidence]) -> list[Evidence]:
    """A tool that is missing here does not undo its check of the same text elsewhere, nor drop what it found.

    An aggregate also answers for files that may have changed while it stayed fresh, so its check does not carry over.
    """
    before = {item.provenance.sensor_id: item for item in review.deterministic_evidence or ()}
    kept = []
    for item in evidence:
        earlier = before.get(item.provenance.sensor_id)
        if item.available or earlier is None:
            kept.append(item)
        elif earlier.available and not review.subject.is_aggregate:
            kept.append(earlier)
        else:
            findings = {finding.fingerprint: finding for finding in (*earlier.findings, *item.findings)}
            kept.append(replace(item, findings=list(findings.values())))
    return kept
