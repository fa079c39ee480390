"""The secrets that a change puts into files that no reviewer reads, such as `.env` or a YAML file."""

from typing import NamedTuple

from msgspec.structs import replace

from quality_studio.changes.check.proposal import CheckProposal
from quality_studio.findings.listed import ListedFinding, list_finding
from quality_studio.formats.change import ChangedFinding
from quality_studio.formats.finding import Mark
from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.words import Severity, at_least
from quality_studio.sensors import gitleaks, registry
from quality_studio.sensors.runner import Result, run_sensors
from quality_studio.state.findings import for_readers
from quality_studio.state.sensor_findings import findings_of
from quality_studio.state.sensors import context_of
from quality_studio.system.git_history import Difference
from quality_studio.system.git_objects import GitObjects
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, printable


class OtherFiles(NamedTuple):
    findings: list[ListedFinding]  # `was_there_before` is set
    scan: Result | None = None


def scan_other_files(proposal: CheckProposal, differences: list[Difference]) -> OtherFiles:
    """The standing review leaves these files to its modules, and a check reviews no module."""
    state = proposal.state
    options = proposal.planned.options
    sensors = options.settings.sensors
    others = {}
    for difference in differences:
        if difference.path not in state.hierarchy.files and selects(options.paths, difference.path):
            others[difference.path] = difference
    if not others or gitleaks.SENSOR not in registry.enabled(sensors, [options.kind]):
        return OtherFiles([])
    [scan] = run_sensors(context_of(state, sensors), [gitleaks.SENSOR], others.__contains__)
    findings = []
    for found in findings_of(state, scan, options.kind):
        finding = list_finding(found, Mark(), Unit("file", "."), options.kind)
        is_old = finding.path in others and _is_in_base(state.repository, others[finding.path], finding)
        findings.append(replace(finding, was_there_before=is_old))
    return OtherFiles(for_readers(state, findings), scan)


def _is_in_base(repository: Repository, difference: Difference, finding: ListedFinding) -> bool:
    """Whether the file had the finding's lines before. With no line, the whole file must be as it was."""
    old, new = difference
    if old is None or new is None:
        return False
    if finding.line is None:
        return old.entry.id == new.entry.id
    with GitObjects(repository.root) as objects:
        [before] = objects.read([old.entry], gitleaks.MAX_BYTES)
    if not isinstance(before, bytes):
        return False
    today = decode(repository.read(new.path, gitleaks.MAX_BYTES) or b"").split("\n")
    lines = {line.strip() for line in today[finding.line - 1 : finding.end_line]}
    return bool(lines) and lines <= {line.strip() for line in decode(before).split("\n")}


def as_changed(finding: ListedFinding, fail_on: Severity) -> ChangedFinding:
    is_serious = finding.counts and at_least(finding.severity, fail_on)
    return ChangedFinding(
        level="file",
        unit_path=printable(finding.path),
        symbol=None,
        kind=finding.kind,
        fingerprint=finding.fingerprint,
        path=printable(finding.path),
        line=finding.line,
        severity=finding.severity,
        title=finding.title,
        baseline=finding.was_there_before,
        gates=is_serious and not finding.was_there_before,
    )
