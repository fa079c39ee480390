"""The grades that are shown for the aspects of a review. Each follows the rules of the review's own score."""

from msgspec.structs import replace

from quality_studio.findings.triage import Triage
from quality_studio.formats.evidence import CAPS, SensorVerdict, Verdict, verdict_of, worst
from quality_studio.formats.finding import Finding
from quality_studio.formats.grades import band_of
from quality_studio.formats.review import Aspect, Review
from quality_studio.sensors.registry import SENSORS
from quality_studio.state.scores import held_to_findings, open_severities
from quality_studio.state.summaries import FindingSummary

_OVERALL = "overall"  # the one aspect of a review whose reviewer graded none
_ASPECT_BY_SENSOR = {sensor.id: sensor.aspect for sensor in SENSORS}


class ShownAspect(Aspect, frozen=True):
    recorded_score: int  # as the sidecar has it
    score_cause: str | None  # why `grade` differs from that


def shown_aspects(review: Review, triage: Triage) -> list[ShownAspect]:
    return [_shown_aspect(review, aspect, triage) for aspect in review.aspects]


def _shown_aspect(review: Review, aspect: Aspect, triage: Triage) -> ShownAspect:
    held = held_to_findings(aspect.grade.score, _findings_under(aspect, review, review.findings), triage)
    score = held.score
    cause = held.cause
    if review.security:
        for sensor in review.security.sensors:
            verdict = _verdict_on(aspect, review, sensor, triage)
            if CAPS[verdict] < score:
                score = CAPS[verdict]
                cause = f"capped by the verdict {verdict} from {sensor.id}"
    if score == aspect.grade.score:
        cause = None
    return ShownAspect(
        id=aspect.id,
        title=aspect.title,
        grade=replace(aspect.grade, score=score, band=band_of(score)),
        recorded_score=aspect.grade.score,
        score_cause=cause,
    )


def _verdict_on(aspect: Aspect, review: Review, sensor: SensorVerdict, triage: Triage) -> Verdict:
    """Returns the sensor's verdict if it speaks for the aspect, and else that of its findings under the aspect."""
    findings = []
    for evidence in review.deterministic_evidence or ():
        if evidence.provenance.sensor_id == sensor.id:
            findings += _findings_under(aspect, review, evidence.findings)
    verdict = verdict_of(open_severities(findings, triage))
    # Upstream names a sensor such as `dependencies` for its aspect.
    if aspect.id in (_OVERALL, _ASPECT_BY_SENSOR.get(sensor.id, sensor.id)):
        return worst([sensor.verdict, verdict])
    return verdict


def _findings_under(aspect: Aspect, review: Review, findings: list[Finding]) -> list[FindingSummary]:
    summaries = []
    for finding in findings:
        if aspect.id in (_OVERALL, finding.aspect):
            mark = review.mark(finding)
            summary = FindingSummary(
                fingerprint=finding.fingerprint,
                severity=finding.severity,
                refuted=mark.verdict == "refuted",
                claim=mark.claim,
                reviewer_severity=mark.reviewer_severity,
            )
            summaries.append(summary)
    return summaries
