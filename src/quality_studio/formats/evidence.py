"""What sensors established about a unit, and the security verdict that follows from it."""

from collections.abc import Callable, Iterable
from typing import Literal

from quality_studio.formats.finding import Finding
from quality_studio.formats.hashes import digest
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.words import Severity, at_least

Verdict = Literal["unavailable", "block", "warn", "pass"]
Dismissed = Callable[[str, Severity], bool]  # by fingerprint and severity
CAPS: dict[Verdict, int] = {"unavailable": 59, "block": 59, "warn": 79, "pass": 100}  # the first that holds decides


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
        found = sorted((finding.fingerprint, finding.severity) for finding in self.findings)
        return "sha256:" + digest([self.provenance.sensor_id, self.available, found])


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
        """Equal when there is nothing to renew."""
        return digest([(sensor.id, sensor.result_hash, sensor.verdict) for sensor in self.sensors])[:16]

    @property
    def cause(self) -> str:
        deciding = ", ".join(sensor.id for sensor in self.sensors if sensor.verdict == self.verdict)
        return f"{self.verdict} from {deciding}"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(CAPS).index, default="pass")


def verdict_of(severities: Iterable[Severity]) -> Verdict:
    return worst("block" if at_least(severity, "high") else "warn" for severity in severities)


def security_of(evidence: Iterable[Evidence], dismissed: Dismissed) -> Security | None:
    """None where no sensor applies."""
    sensors = [
        SensorVerdict(
            item.provenance.sensor_id,
            item.provenance.sensor_version,
            item.result_hash,
            item.available,
            item.unavailable_reason,
            verdict_of(found.severity for found in item.findings if not dismissed(found.fingerprint, found.severity))
            if item.available
            else "unavailable",
            item.provenance.tool_versions,
        )
        for item in evidence
    ]
    return Security(worst(item.verdict for item in sensors), "security-sensor-agent-v1", sensors) if sensors else None
