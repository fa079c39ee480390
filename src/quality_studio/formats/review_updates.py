"""The changes that a review can take with no new call: sensor evidence, and a new name or layout for its file."""

from msgspec.structs import replace

from quality_studio.formats.evidence import CAPS, Dismissed, Evidence, security_of
from quality_studio.formats.finding import Finding
from quality_studio.formats.grades import grade
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Aggregate, Reading, Review, SubjectInput, subject_hash, unit_reference
from quality_studio.formats.words import Kind

_MOST_ANALYZER_FINDINGS = 100


def as_stored(evidence: Evidence, kind: Kind) -> Evidence:
    """Returns as much of a sensor's result as a review of this kind keeps."""
    if KIND_SPECS[kind].graded_by_sensors or len(evidence.findings) <= _MOST_ANALYZER_FINDINGS:
        return evidence
    return replace(evidence, findings=evidence.findings[:_MOST_ANALYZER_FINDINGS])


def with_evidence(review: Review, evidence: list[Evidence], dismissed: Dismissed) -> Review:
    """Returns the review with this evidence. Only where sensors grade does it cap the score, and is all of it kept."""
    own_grade = review.agent_grade or review.grade
    security = None
    if KIND_SPECS[review.kind].graded_by_sensors:
        security = security_of(evidence, dismissed)
    if security is None:
        shortened = [as_stored(result, review.kind) for result in evidence]
        return replace(
            review,
            reviewer=replace(review.reviewer, sensors=None),
            grade=own_grade,
            agent_grade=None,
            security=None,
            deterministic_evidence=shortened or None,
        )

    capped_grade = own_grade
    cap = CAPS[security.verdict]
    if own_grade.score > cap:
        capped_grade = grade(cap, f"Capped by the verdict {security.cause}. The agent gave {own_grade.score}.")
    sensors = []
    for sensor in security.sensors:
        sensors.append({"id": sensor.id, "version": sensor.version, "resultHash": sensor.result_hash})
    return replace(
        review,
        reviewer=replace(review.reviewer, sensors=sensors),
        grade=capped_grade,
        agent_grade=own_grade,
        security=security,
        deterministic_evidence=evidence,
    )


def renamed(review: Review, unit: Unit, unit_id: str, inputs: list[SubjectInput]) -> Review:
    """Returns the same review under its file's new name. Its findings keep their fingerprints."""
    old_path = review.unit.path
    evidence = []
    for result in review.deterministic_evidence or ():
        findings = _moved(result.findings, old_path, unit.path)
        evidence.append(replace(result, findings=findings, provenance=replace(result.provenance, target=unit.path)))
    return replace(
        review,
        deterministic_evidence=evidence or None,
        unit=unit_reference(unit, unit_id),
        reviewed_hash=subject_hash(unit_id, inputs),
        subject_inputs=inputs,
        findings=_moved(review.findings, old_path, unit.path),
        reading=replace(review.reading or Reading("full"), renamed_from=old_path),
    )


def reformatted(
    review: Review, unit_id: str, inputs: list[SubjectInput], aggregate: Aggregate | None, blobs: list[str]
) -> Review:
    """Returns the same review as one of these inputs, which differ from its own in layout alone."""
    reading = review.reading or Reading("digest" if aggregate else "full")
    return replace(
        review,
        unit=unit_reference(review.subject, unit_id),
        reviewed_hash=subject_hash(unit_id, inputs),
        subject_inputs=inputs,
        aggregate=aggregate,
        reading=replace(reading, blobs=blobs, carried_from=reading.carried_from or review.own_hash),
    )


def _moved(findings: list[Finding], old_path: str, new_path: str) -> list[Finding]:
    moved = []
    for finding in findings:
        locations = []
        for location in finding.locations:
            locations.append(replace(location, path=new_path) if location.path == old_path else location)
        moved.append(replace(finding, locations=locations))
    return moved
