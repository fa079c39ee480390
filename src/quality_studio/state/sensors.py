"""The answers of `quality sensors`: which sensors can run here, and what they find."""

from collections.abc import Iterable

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding, list_finding, worst_first
from quality_studio.formats.boundary import Boundary
from quality_studio.formats.finding import Mark
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, Kind
from quality_studio.sensors import registry
from quality_studio.sensors.boundaries.scan import has_readers, why_incomplete
from quality_studio.sensors.contract import Context, Sensor
from quality_studio.sensors.runner import Completeness, Result, check_sensor, run_sensors
from quality_studio.state.finding_ids import last_sensor_findings
from quality_studio.state.findings import for_readers
from quality_studio.state.sensor_findings import findings_of
from quality_studio.state.working import WorkingState
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.text import is_unicode, printable
from quality_studio.system.trust import is_trusted


class SensorState(Record, frozen=True):
    id: str
    kinds: tuple[Kind, ...]
    applies: bool
    applies_to: str
    enabled: bool
    available: bool  # before a scan: as far as can be told
    unavailable_reason: str | None
    fix: str | None
    files: int
    uses_network: bool


class LineCoverage(Record, frozen=True):
    run: int
    lines: int
    report: str
    outdated: bool


class SensorReport(Record, frozen=True):
    id: str
    applies: bool
    completeness: Completeness
    summary: str  # such as "5 findings in 8 files; 1 file not checked"
    available: bool  # it checked every file that it applies to
    unavailable_reason: str | None
    fix: str | None
    version: str
    covered: list[str]
    not_covered: dict[str, str]
    suppressed: int
    findings: list[ListedFinding]
    line_coverage: dict[str, LineCoverage]
    scanned_at: str


class LastScan(Record, frozen=True):
    report: SensorReport  # its findings have no decisions, since those may change
    hashes: dict[str, str | None]  # of the files that it speaks of


class BoundaryListing(Record, frozen=True):
    boundaries: list[Boundary]
    not_covered: dict[str, str]  # the files whose entry points may be missing, with the reason


def boundary_gaps(state: WorkingState) -> dict[str, str]:
    """Returns the files in a language of the inventory that cannot be read, or parsed to their end."""

    def read_gap(path: str) -> str | None:
        return why_incomplete(path, state.tree.unmasked_text(path) or "")

    files = {path: info for path, info in state.hierarchy.files.items() if has_readers(path)}
    readable = [path for path, info in files.items() if info.content_hash]
    parse_gaps = state.tree.derive("boundary-gaps", str | None, readable, read_gap)
    gaps = {}
    for path, info in files.items():
        reason = parse_gaps.get(path)
        if not info.content_hash:
            reason = info.reason
        if reason:
            gaps[printable(path)] = reason
    for path in state.tree.absent_sources:
        if has_readers(path):
            gaps[printable(path)] = "this sparse checkout leaves it out"
    return gaps


def context_of(state: WorkingState, settings: SensorSettings) -> Context:
    return Context(state.tree, settings, is_trusted(state.repository.root))


def sensor_states(state: WorkingState, settings: SensorSettings) -> list[SensorState]:
    """Says of each sensor whether it applies and could run, without running it."""
    context = context_of(state, settings)
    enabled = registry.enabled(settings, KINDS)
    states = []
    for sensor in registry.SENSORS:
        result = check_sensor(context, sensor)
        reason = result.failure
        if not result.on_disk:
            reason = result.unavailable
        if sensor not in enabled:
            reason = "Your settings switch it off."
        sensor_state = SensorState(
            id=sensor.id,
            kinds=sensor.kinds,
            applies=bool(result.targets),
            applies_to=sensor.applies_to,
            enabled=sensor in enabled,
            available=bool(result.targets) and not reason,
            unavailable_reason=reason,
            fix=result.fix,
            files=len(result.targets),
            uses_network=sensor.uses_network,
        )
        states.append(sensor_state)
    return states


def sensor_reports(state: WorkingState, settings: SensorSettings, ids: Iterable[str] = ()) -> list[SensorReport]:
    """Runs the named sensors, or all that are enabled and apply."""
    named = registry.named(ids)
    sensors = named or registry.enabled(settings, KINDS)
    scans = {}
    for sensor, result in zip(sensors, run_sensors(context_of(state, settings), sensors), strict=True):
        if named or result.targets or result.failure:
            report = _report(state, sensor, result)
            paths = result.scan.covered | {finding.path for finding in report.findings}
            scans[sensor.id] = LastScan(report=report, hashes=_hashes(state, paths))
    _last_scans(state).save(_last_scans(state).load() | scans)
    reports = [_with_decisions(state, scan.report) for scan in scans.values()]
    remembered = last_sensor_findings(state)
    remembered.save(remembered.load() | {report.id: report.findings for report in reports})
    return reports


def last_sensor_reports(state: WorkingState) -> list[tuple[SensorReport, list[str]]]:
    """Returns the report of each sensor's last scan in this working tree, with the files that have changed since."""
    reports = []
    for scan in _last_scans(state).load().values():
        today = _hashes(state, scan.hashes)
        changed = [path for path, known in scan.hashes.items() if path not in today or today[path] != known]
        reports.append((_with_decisions(state, scan.report), sorted(changed)))
    return reports


def _last_scans(state: WorkingState) -> CacheFile[LastScan]:
    return CacheFile(state.repository, "sensor-scans", LastScan)


def _hashes(state: WorkingState, paths: Iterable[str]) -> dict[str, str | None]:
    return {path: state.tree.hash_of(path) for path in paths if path in state.tree.listed and is_unicode(path)}


def _with_decisions(state: WorkingState, report: SensorReport) -> SensorReport:
    return replace(report, findings=sorted(for_readers(state, report.findings), key=worst_first))


def _report(state: WorkingState, sensor: Sensor, result: Result) -> SensorReport:
    scan = result.scan
    kind = sensor.kinds[0]
    if result.targets:
        reason = result.unavailable
    else:
        reason = result.failure or f"It applies to {sensor.applies_to}."
    findings = [list_finding(finding, Mark(), Unit("file", "."), kind) for finding in findings_of(state, result, kind)]
    not_covered = {}
    if not result.failure:
        for path in sorted(result.targets - scan.covered):
            not_covered[printable(path)] = result.why_not(path)
    line_coverage = {}
    for path, file in sorted(scan.coverage.items()):
        lines = len(file.run) + len(file.not_run)
        line_coverage[path] = LineCoverage(run=len(file.run), lines=lines, report=file.report, outdated=file.outdated)
    return SensorReport(
        id=sensor.id,
        applies=bool(result.targets),
        completeness=result.completeness,
        summary=result.summary(len(findings)),
        available=not reason,
        unavailable_reason=reason,
        fix=result.fix,
        version=scan.version,
        covered=sorted(printable(path) for path in scan.covered),
        not_covered=not_covered,
        suppressed=sum(scan.suppressed.values()),
        findings=findings,
        line_coverage=line_coverage,
        scanned_at=result.scanned_at,
    )
