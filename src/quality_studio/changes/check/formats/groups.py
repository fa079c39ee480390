"""The findings and failures of a check, by what they mean for the change."""

from dataclasses import dataclass, field
from typing import NamedTuple

from quality_studio.changes.check.result import CheckedFinding, CheckFailure, CheckResult
from quality_studio.findings.listed import worst_first
from quality_studio.formats.hashes import hex_of
from quality_studio.reports.alerts import Alert, alerts_of


@dataclass
class FindingGroups:
    """Each is worst first. Only the first two raise an alarm."""

    failing: list[CheckedFinding] = field(default_factory=list)  # by the gate, or behind a worse sensor verdict
    other_new: list[CheckedFinding] = field(default_factory=list)
    there_before: list[CheckedFinding] = field(default_factory=list)
    not_counted: list[CheckedFinding] = field(default_factory=list)  # new, and dismissed or refuted


class Alarm(NamedTuple):
    """A finding that a forge is told of."""

    finding: CheckedFinding
    alert: Alert
    fails: bool


def group_findings(check: CheckResult) -> FindingGroups:
    behind_verdicts = {verdict.fingerprint for verdict in check.worse_sensor_verdicts}
    new = {finding.fingerprint for finding in check.findings.new}
    groups = FindingGroups()
    for finding in sorted([*check.findings.new, *check.findings.persisting], key=worst_first):
        is_new = finding.fingerprint in new
        if not finding.counts:
            if is_new:
                groups.not_counted.append(finding)
        elif finding.gates or finding.fingerprint in behind_verdicts:
            groups.failing.append(finding)
        elif is_new and not finding.was_there_before:
            groups.other_new.append(finding)
        else:
            groups.there_before.append(finding)
    return groups


def alarms_of(check: CheckResult) -> list[Alarm]:
    """Returns those that fail first."""
    groups = group_findings(check)
    findings = [*groups.failing, *groups.other_new]
    alarms = []
    for index, alert in enumerate(alerts_of(findings)):
        alarms.append(Alarm(finding=findings[index], alert=alert, fails=index < len(groups.failing)))
    return alarms


def other_failures(check: CheckResult) -> list[CheckFailure]:
    """Returns the failures that no finding stands for. A list of findings without them could be taken for a pass."""
    return [failure for failure in check.failures if failure.fingerprint is None]


def failure_rule(failure: CheckFailure) -> str:
    return f"check/{failure.cause}"


def failure_identity(failure: CheckFailure) -> str:
    return hex_of(f"{failure.cause}/{failure.path}")
