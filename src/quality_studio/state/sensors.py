"""Runs the sensors on a working tree, and gives their hits the form and the identity of findings."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from quality_studio.findings.listed import ListedFinding, worst_first
from quality_studio.formats import hashes
from quality_studio.formats.finding import Finding, FindingSource, Location
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, Kind
from quality_studio.sensors import registry
from quality_studio.sensors.contract import Context, Hit
from quality_studio.sensors.runner import Result, check_sensor, run_sensors
from quality_studio.state.listing import last_sensor_findings, listed
from quality_studio.state.renames import find_renames
from quality_studio.state.working import WorkingState
from quality_studio.system.sensor_settings import SensorSettings
from quality_studio.system.text import clip, one_line, printable
from quality_studio.system.trust import is_trusted

_ASPECTS = {"gitleaks": "secrets", "security-sarif": "input-validation"}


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
    available: bool
    unavailable_reason: str | None
    fix: str | None
    version: str
    covered: list[str]
    not_covered: dict[str, str]
    suppressed: int
    findings: list[ListedFinding]
    line_coverage: dict[str, LineCoverage]


def context_of(state: WorkingState, settings: SensorSettings) -> Context:
    return Context(state.tree, settings, is_trusted(state.repository.root))


def sensor_states(state: WorkingState, settings: SensorSettings) -> list[SensorState]:
    """It runs nothing."""
    context, enabled = context_of(state, settings), registry.enabled(settings, KINDS)
    states = []
    for sensor in registry.SENSORS:
        result, on = check_sensor(context, sensor), sensor in enabled
        reason = result.failure if on else "Your settings switch it off."
        states.append(
            SensorState(
                *(sensor.id, sensor.kinds, bool(result.targets), sensor.applies_to, on),
                *(bool(result.targets) and not reason, reason, result.fix, len(result.targets), sensor.uses_network),
            )
        )
    return states


def sensor_reports(state: WorkingState, settings: SensorSettings, ids: Iterable[str] = ()) -> list[SensorReport]:
    """Runs the named sensors, or all that are enabled and apply."""
    asked = registry.named(ids)
    sensors = asked or registry.enabled(settings, KINDS)
    reports = []
    for sensor, result in zip(sensors, run_sensors(context_of(state, settings), sensors), strict=True):
        if not (asked or result.targets or result.failure):
            continue
        scan, kind = result.scan, sensor.kinds[0]
        reason = result.unavailable if result.targets else result.failure or f"It applies to {sensor.applies_to}."
        found = (listed(finding, kind, Unit("file", "."), state.triage) for finding in findings_of(state, result, kind))
        missed = sorted(() if result.failure else result.targets - scan.covered)
        reports.append(
            SensorReport(
                *(sensor.id, bool(result.targets), not reason, reason, result.fix, scan.version),
                sorted(map(printable, scan.covered)),
                {printable(path): result.why_not(path) for path in missed},
                sum(scan.suppressed.values()),
                sorted(found, key=worst_first),
                {
                    path: LineCoverage(len(item.run), len(item.run) + len(item.not_run), item.report, item.outdated)
                    for path, item in sorted(scan.coverage.items())
                },
            )
        )
    remembered = last_sensor_findings(state)
    remembered.save(remembered.load() | {report.id: report.findings for report in reports})
    return reports


def findings_of(state: WorkingState, result: Result, kind: Kind) -> list[Finding]:
    """They quote no code, since it may be a secret."""
    hits = sorted(result.scan.hits, key=lambda hit: (hit.path, hit.range.start.line if hit.range else 0, hit.rule))
    state.masker.learn_files({hit.path for hit in hits})
    lines_of = cache(lambda path: state.masker.mask(state.tree.unmasked_text(path) or "").split("\n"))
    earlier = _earlier_fingerprints(state, kind)
    gone, given = _former_paths(state), set[str]()
    seen: Counter[tuple[str, str, str]] = Counter()
    findings = []
    for hit in hits:
        rule = clip(f"{result.id}:{one_line(hit.rule)}", 200)
        own_line = (
            lines_of(hit.path)[hit.range.start.line - 1 : hit.range.start.line] if hit.range and not hit.key else ()
        )
        code = " ".join((hit.key or "".join(own_line) or hit.title).split())
        seen[hit.path, rule, code] += 1
        ordinal = seen[hit.path, rule, code]
        # The id leaves out the path, so it finds the fingerprint that the hit had before its file was renamed.
        name = "sensor-" + hashes.digest([rule, code, ordinal])[:12]
        path = hit.path if "\\" not in printable(hit.path) else "."
        own, *former = (hashes.nth_fingerprint(at, code, rule, ordinal) for at in (printable(hit.path), *gone(hit)))
        decided = (known for known in (own, *former) if known in state.triage.decisions and known not in given)
        fingerprint = earlier(path).get(name) or next(decided, own)
        given.add(fingerprint)
        findings.append(_finding(state.masker.mask, result, hit, kind, name, fingerprint, rule, path))
    return findings


def _finding(
    mask: Callable[[str], str], result: Result, hit: Hit, kind: Kind, name: str, fingerprint: str, rule: str, path: str
) -> Finding:
    title = one_line(mask(hit.title), 300) or rule
    return Finding(
        id=name,
        fingerprint=fingerprint,
        aspect=_ASPECTS.get(result.id, "dependencies") if kind == "security" else "analysis",
        severity=hit.severity,
        rule_id=rule,
        title=title,
        description=clip(mask(hit.detail).strip(), 2000) or title,
        recommendation=clip(mask(hit.fix).strip(), 2000) or f"See the tool's rule {one_line(hit.rule, 200)}.",
        locations=[Location(path, hit.range if path == hit.path else None)],
        source=FindingSource("deterministic", result.id, one_line(hit.producer or result.id, 300)),
    )


def _former_paths(state: WorkingState) -> Callable[[Hit], list[str]]:
    """Where a hit may have been triaged before its file was renamed. A lock file or YAML has no statement to tell."""
    paths: dict[str, set[str]] = {}
    for decision in state.triage.decisions.values():
        if decision.path not in state.tree.listed and decision.path not in state.tree.not_checked_out:
            paths.setdefault(decision.title, set()).add(decision.path)
    return lambda hit: sorted(paths.get(one_line(hit.title, 300), ())) if hit.key else []


def _earlier_fingerprints(state: WorkingState, kind: Kind) -> Callable[[str], dict[str, str]]:
    renames = cache(lambda: find_renames(state, kind))

    @cache
    def of(path: str) -> dict[str, str]:
        unit = Unit("file", path)
        found = state.index.find(unit, kind) or renames().get(unit)
        reviews = state.sidecars.versions(found[0]) if found else []
        return {finding.id: finding.fingerprint for review in reviews for finding in review.sensor_findings}

    return of
