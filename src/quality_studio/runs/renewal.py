"""Brings the sensor evidence of a fresh review up to date, with no call."""

from msgspec.structs import replace

from quality_studio.findings.triage import Triage
from quality_studio.formats.evidence import UNKNOWN_VERSION, Evidence, Security, security_of
from quality_studio.formats.finding import Finding
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.review_updates import as_stored, with_evidence
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.sensors import registry
from quality_studio.state.summaries import ReviewSummary

_SENSOR_IDS = [sensor.id for sensor in registry.SENSORS]


class Renewal:
    """Compares stored evidence with what the sensors say today. A sensor that could not look erases nothing."""

    def __init__(self, sensors: SensorResults, kind: Kind, triage: Triage) -> None:
        self._sensors = sensors
        self._scans = sensors.scans
        self._kind = kind
        self._triage = triage
        self._is_graded = KIND_SPECS[kind].graded_by_sensors

    def may_be_needed(self, unit: Unit, summary: ReviewSummary) -> bool:
        """Whether the sensors say something else today, told without reading the sidecar."""
        if self._is_graded:
            return self._verdict_differs(unit, summary)
        if not self._scans.applying.issuperset(summary.unavailable):
            return True
        scanned_by = self._scans.scanning(unit)
        if not scanned_by:
            return False
        stored = self._scans.stored_keys.get(unit, {})
        today = {}
        for evidence in self._sensors.evidence(unit):
            sensor_id = evidence.provenance.sensor_id
            if sensor_id in stored or self._is_worth_adding(unit, evidence):
                today[sensor_id] = as_stored(evidence, self._kind).key
        if any(today.get(sensor_id) != stored.get(sensor_id) for sensor_id in scanned_by):
            return True
        self._scans.remember(unit, stored, stored.keys() - summary.unavailable.keys())
        return False

    def _verdict_differs(self, unit: Unit, summary: ReviewSummary) -> bool:
        if self._scans.waits_for(unit):
            return False
        evidence = self._sensors.evidence(unit)
        reasons = {one.provenance.sensor_id: one.unavailable_reason for one in evidence if not one.available}
        recorded_key = summary.sensors.key if summary.sensors else None
        return reasons != summary.unavailable or _key(security_of(evidence, self._triage.dismisses)) != recorded_key

    def renewed(self, review: Review) -> Review | None:
        """Returns the review under today's evidence, or None if that says the same."""
        stored = review.deterministic_evidence or []
        evidence = self._current_evidence(review)
        self._scans.remember_evidence(review.subject, evidence)
        if _keys(evidence) == _keys(stored):
            evidence = stored
        result = with_evidence(review, evidence, self._triage.dismisses)
        if evidence is stored and _key(result.security) == _key(review.security):
            return None
        return result

    def needs_reviewer(self, review: Review, renewed: Review) -> bool:
        """Whether the sensors have found something that bears on the grade, and that the reviewer never saw."""
        seen = {finding.fingerprint for finding in review.sensor_findings}
        return any(finding.fingerprint not in seen and self._counts(finding) for finding in renewed.sensor_findings)

    def _counts(self, finding: Finding) -> bool:
        return not self._triage.dismisses(finding.fingerprint, finding.severity)

    def _current_evidence(self, review: Review) -> list[Evidence]:
        unit = review.subject
        recorded = {earlier.provenance.sensor_id: earlier for earlier in review.deterministic_evidence or ()}
        current = []
        for today in self._sensors.evidence(unit):
            if earlier := recorded.pop(today.provenance.sensor_id, None):
                merged = as_stored(self._merged(unit, earlier, today), self._kind)
                current.append(earlier if merged.key == earlier.key else merged)
            elif self._is_worth_adding(unit, today):
                current.append(as_stored(today, self._kind))
        current += [earlier for earlier in recorded.values() if self._outlasts_silence(unit, earlier)]
        return sorted(current, key=_place_in_registry)

    def _is_worth_adding(self, unit: Unit, evidence: Evidence) -> bool:
        """Where no grade depends on it, a tool or report that this machine lacks is no reason to rewrite a review."""
        if self._is_graded or evidence.available or evidence.findings:
            return True
        return self._scans.gap(evidence.provenance.sensor_id, unit).is_lasting

    def _carries_over(self, unit: Unit) -> bool:
        """A graded aggregate also answers for files, such as locks, that may have changed while it stayed fresh."""
        return not (self._is_graded and unit.is_aggregate)

    def _merged(self, unit: Unit, earlier: Evidence, today: Evidence) -> Evidence:
        if today.available:
            return today
        gap = self._scans.gap(today.provenance.sensor_id, unit)
        has_run = earlier.provenance.sensor_version != UNKNOWN_VERSION
        says_more = (earlier.available and not gap.is_lasting) or (has_run and gap.failure is not None)
        is_same_failure = gap.failure is not None and gap.failure == earlier.unavailable_reason
        basis = today
        if is_same_failure or (says_more and self._carries_over(unit)):
            basis = earlier
        return replace(basis, findings=_merged_findings(earlier, today, gap.paths))

    def _outlasts_silence(self, unit: Unit, earlier: Evidence) -> bool:
        """Whether evidence stands although its sensor says nothing about the unit today."""
        scans = self._scans
        sensor_id = earlier.provenance.sensor_id
        if sensor_id in scans.applying and sensor_id not in scans.scanning(unit):
            return True
        if not earlier.available and not any(self._counts(finding) for finding in earlier.findings):
            return False  # a sensor that is switched off, or has no business here, is not missing
        if not earlier.findings:
            return self._carries_over(unit)
        if sensor_id in scans.applying:
            return False  # it has looked again, as in a newer report
        return self._carries_over(unit) or sensor_id not in scans.enabled


def _merged_findings(earlier: Evidence, today: Evidence, unchecked: set[str]) -> list[Finding]:
    """Returns today's findings, and the earlier ones in the files that were not checked again."""
    findings = {}
    for finding in earlier.findings:
        if finding.locations[0].path in unchecked or finding.locations[0].path == ".":
            findings[finding.fingerprint] = finding
    # An outdated report repeats its findings without their lines, which gives them other fingerprints.
    known = {(finding.locations[0].path, finding.rule_id, finding.title) for finding in findings.values()}
    for finding in today.findings:
        if finding.range or (finding.locations[0].path, finding.rule_id, finding.title) not in known:
            findings[finding.fingerprint] = finding
    return sorted(findings.values(), key=lambda finding: SEVERITIES.index(finding.severity))


def _place_in_registry(evidence: Evidence) -> int:
    if evidence.provenance.sensor_id in _SENSOR_IDS:
        return _SENSOR_IDS.index(evidence.provenance.sensor_id)
    return len(_SENSOR_IDS)


def _keys(evidence: list[Evidence]) -> dict[str, str]:
    return {one.provenance.sensor_id: one.key for one in evidence}


def _key(security: Security | None) -> str | None:
    if security is None:
        return None
    return security.key
