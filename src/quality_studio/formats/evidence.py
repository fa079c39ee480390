"""What sensors established about a unit, and the security verdict that follows from it."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from quality_studio.formats.finding import Finding
from quality_studio.formats.hashes import digest
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.words import Severity, at_least

Verdict = Literal["unavailable", "block", "warn", "pass"]
Dismissed = Callable[[str, Severity], bool]  # by fingerprint and severity
# The highest security score that each verdict allows, from the worst verdict to the best.
CAPS: dict[Verdict, int] = {"unavailable": 59, "block": 59, "warn": 79, "pass": 100}
UNKNOWN_VERSION = "unknown"  # of a sensor that did not run


class Provenance(Record, frozen=True):
    sensor_id: str
    sensor_version: str
    scope: Literal["repository", "path"]
    target: str
    scanned_at: str
    tool_versions: dict[str, str]


class Evidence(SparseRecord, frozen=True):
    """One sensor's result for one unit. One that checked only a part is not available, and may have findings."""

    available: bool
    unavailable_reason: str | None
    findings: list[Finding]
    provenance: Provenance
    suppressed_findings: int | None = None

    @property
    def result_hash(self) -> str:
        findings = sorted((finding.fingerprint, finding.severity) for finding in self.findings)
        return "sha256:" + digest([self.provenance.sensor_id, self.available, findings])

    @property
    def key(self) -> str:
        """A short hash of what it says. Times, ports and process ids in a tool's error are left out."""
        return digest([self.result_hash, re.sub(r"\d+", "", self.unavailable_reason or "")])[:16]


class BriefEvidence(SparseRecord, frozen=True):
    """The result of a sensor that found nothing or could not check, without what its review says already."""

    unavailable: str | None = None  # the reason
    version: str = UNKNOWN_VERSION
    scanned_at: str | None = None  # absent if the sensor did not run

    @classmethod
    def of(cls, evidence: Evidence) -> "BriefEvidence":
        provenance = evidence.provenance
        has_run = evidence.available or provenance.sensor_version != UNKNOWN_VERSION
        return cls(
            unavailable=evidence.unavailable_reason,
            version=provenance.sensor_version,
            scanned_at=provenance.scanned_at if has_run else None,
        )

    def in_full(self, sensor_id: str, unit: Unit, reviewed_at: str) -> Evidence:
        return Evidence(
            available=self.unavailable is None,
            unavailable_reason=self.unavailable,
            findings=[],
            provenance=provenance_of(sensor_id, self.version, unit, self.scanned_at or reviewed_at),
        )


def provenance_of(sensor_id: str, version: str, unit: Unit, scanned_at: str) -> Provenance:
    return Provenance(
        sensor_id=sensor_id,
        sensor_version=version,
        scope="repository" if unit.level == "project" else "path",
        target=unit.path,
        scanned_at=scanned_at,
        tool_versions={sensor_id: version},
    )


class SensorVerdict(Record, frozen=True):
    id: str
    version: str
    result_hash: str
    available: bool
    unavailable_reason: str | None
    verdict: Verdict
    tool_versions: dict[str, str]


class Security(Record, frozen=True):
    verdict: Verdict
    combination_rule: str
    sensors: list[SensorVerdict]

    @property
    def key(self) -> str:
        """A short hash of the sensors' results. While it stays the same, the stored review needs no renewal."""
        return digest([(sensor.id, sensor.result_hash, sensor.verdict) for sensor in self.sensors])[:16]

    @property
    def cause(self) -> str:
        """The verdict and the sensors that gave it, in words."""
        deciding = ", ".join(sensor.id for sensor in self.sensors if sensor.verdict == self.verdict)
        return f"{self.verdict} from {deciding}"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(CAPS).index, default="pass")


def verdict_of(severities: Iterable[Severity]) -> Verdict:
    """Returns the verdict on findings of these severities."""
    verdict: Verdict = "pass"
    for severity in severities:
        if at_least(severity, "high"):
            return "block"
        verdict = "warn"
    return verdict


def security_of(evidence: Iterable[Evidence], dismissed: Dismissed) -> Security | None:
    """Combines the sensors' results into one verdict. Returns None where no sensor applies."""
    sensors = [_sensor_verdict(result, dismissed) for result in evidence]
    if not sensors:
        return None
    verdict = worst(sensor.verdict for sensor in sensors)
    return Security(verdict=verdict, combination_rule="security-sensor-agent-v1", sensors=sensors)


def _sensor_verdict(evidence: Evidence, dismissed: Dismissed) -> SensorVerdict:
    verdict: Verdict = "unavailable"
    if evidence.available:
        severities = []
        for finding in evidence.findings:
            if not dismissed(finding.fingerprint, finding.severity):
                severities.append(finding.severity)
        verdict = verdict_of(severities)
    return SensorVerdict(
        id=evidence.provenance.sensor_id,
        version=evidence.provenance.sensor_version,
        result_hash=evidence.result_hash,
        available=evidence.available,
        unavailable_reason=evidence.unavailable_reason,
        verdict=verdict,
        tool_versions=evidence.provenance.tool_versions,
    )
