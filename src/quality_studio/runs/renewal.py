"""Brings the sensor verdict of a fresh review up to date, with no call."""

from msgspec.structs import replace

from quality_studio.findings.triage import Triage
from quality_studio.formats.evidence import Evidence, Security, security_of
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.review_updates import with_evidence
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.summaries import ReviewSummary


def may_need_renewal(sensors: SensorResults, unit: Unit, summary: ReviewSummary, triage: Triage) -> bool:
    """Whether the sensors say something else today, told without reading the sidecar."""
    if sensors.waits_for(unit):
        return False
    recorded_key = summary.sensors.key if summary.sensors else None
    return _key(security_of(sensors.evidence(unit), triage.dismisses)) != recorded_key


def has_unseen_findings(sensors: SensorResults, review: Review, triage: Triage) -> bool:
    """Whether the sensors have found something that counts, and that the reviewer never saw."""
    seen = {finding.fingerprint for finding in review.sensor_findings}
    for evidence in sensors.evidence(review.subject):
        for finding in evidence.findings:
            if finding.fingerprint not in seen and not triage.dismisses(finding.fingerprint, finding.severity):
                return True
    return False


def renewed(sensors: SensorResults, review: Review, triage: Triage) -> Review | None:
    """Returns the review under today's evidence, or None if its verdict stays as it is."""
    evidence = _with_what_still_holds(review, sensors.evidence(review.subject))
    result = with_evidence(review, evidence, triage.dismisses)
    if _key(result.security) == _key(review.security):
        return None
    return result


def _key(security: Security | None) -> str | None:
    if security is None:
        return None
    return security.key


def _with_what_still_holds(review: Review, evidence: list[Evidence]) -> list[Evidence]:
    """A tool that is missing here does not undo its check of the same text elsewhere, nor drop what it found.

    An aggregate also answers for files that may have changed while it stayed fresh, so its check does not carry over.
    """
    recorded = {earlier.provenance.sensor_id: earlier for earlier in review.deterministic_evidence or ()}
    kept = []
    for today in evidence:
        earlier = recorded.get(today.provenance.sensor_id)
        if today.available or earlier is None:
            kept.append(today)
        elif earlier.available and not review.subject.is_aggregate:
            kept.append(earlier)
        else:
            findings = {finding.fingerprint: finding for finding in (*earlier.findings, *today.findings)}
            kept.append(replace(today, findings=list(findings.values())))
    return kept
