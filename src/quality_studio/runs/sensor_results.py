"""What the sensors of one run established, unit by unit."""

from collections.abc import Collection
from functools import cached_property

from quality_studio.formats.boundary import Boundary
from quality_studio.formats.evidence import CAPS, UNKNOWN_VERSION, Evidence, provenance_of
from quality_studio.formats.finding import Finding
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import SubjectInput
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.facts import Fact, boundary_facts, coverage_facts, sensor_facts
from quality_studio.runs.sensor_scans import SensorScans
from quality_studio.sensors.runner import Result
from quality_studio.state.boundaries import boundaries_of
from quality_studio.state.sensor_findings import findings_of
from quality_studio.state.working import WorkingState


class SensorResults:
    def __init__(self, state: WorkingState, kind: Kind, scans: SensorScans) -> None:
        self._state = state
        self._kind = kind
        self.scans = scans
        self.results = list(scans.results.values())
        self.waiting = scans.waiting
        self._findings: dict[str, dict[str, list[Finding]]] = {}  # by sensor and path
        for result in self.results:
            self._findings[result.id] = {}
            for finding in findings_of(state, result, kind):
                self._findings[result.id].setdefault(finding.locations[0].path, []).append(finding)

    def notes(self) -> list[str]:
        """Returns what the user should know of the sensors before consenting."""
        effect = ""
        if KIND_SPECS[self._kind].graded_by_sensors:
            effect = f" It caps the {self._kind} grade of what it applies to at {CAPS['unavailable']}."
        notes = []
        for result in self.results:
            if result.completeness == "partial":
                notes.append(self._partial_note(result))
            elif reason := result.unavailable:
                notes.append(f"The sensor {result.id} is unavailable: {reason}{effect} {result.fix or ''}".rstrip())
        if self.waiting:
            names = ", ".join(result.id for result in self.waiting)
            notes.append(f"{names} will send dependency names to an advisory service. A new advisory costs a review.")
        return notes

    def _partial_note(self, result: Result) -> str:
        summary = result.summary(len(result.scan.hits))
        note = f"The sensor {result.id} has a partial result ({summary}). {result.unavailable}".rstrip(".") + "."
        if KIND_SPECS[self._kind].graded_by_sensors:
            note += f" The {self._kind} grade of what it did not check is capped at {CAPS['unavailable']}."
        return note

    def _lines(self, unit: Unit) -> range | None:
        """Returns the lines of a function, or None where every line belongs to the unit."""
        if function := self._state.hierarchy.function(unit):
            return range(function.line, function.end_line + 1)
        return None

    # Boundaries

    @cached_property
    def boundaries(self) -> list[Boundary]:
        if not KIND_SPECS[self._kind].uses_boundaries:
            return []
        return boundaries_of(self._state)

    @cached_property
    def _boundaries_by_path(self) -> dict[str, list[Boundary]]:
        by_path: dict[str, list[Boundary]] = {}
        for boundary in self.boundaries:
            by_path.setdefault(boundary.path, []).append(boundary)
        return by_path

    def boundaries_in(self, unit: Unit) -> list[Boundary]:
        if not self.boundaries:
            return []
        lines = self._lines(unit)
        boundaries = []
        for path in self.scans.paths_of(unit):
            for boundary in self._boundaries_by_path.get(path, ()):
                if lines is None or boundary.line in lines:
                    boundaries.append(boundary)
        return boundaries

    # Evidence for the sidecar, and facts for the prompt

    def evidence(self, unit: Unit, inputs: list[SubjectInput] | None = None) -> list[Evidence]:
        """`inputs` are what the review will cover, if that may differ from what was scanned."""
        if not self.results:
            return []
        hierarchy = self._state.hierarchy
        is_outdated = inputs is not None and (unit not in hierarchy or hierarchy.inputs(unit) != inputs)
        paths = self.scans.paths_of(unit)
        scanning = self.scans.scanning(unit)
        evidence = []
        for result in self.results:
            if result.id not in scanning:
                continue
            findings = self._findings_in(result, unit, paths)
            if findings or not result.targets.isdisjoint(paths):
                evidence.append(self._evidence(result, unit, paths, findings, is_outdated))
        return evidence

    def _findings_in(self, result: Result, unit: Unit, paths: Collection[str]) -> list[Finding]:
        lines = self._lines(unit)
        findings = []
        for path in paths:
            for finding in self._findings[result.id].get(path, ()):
                if lines is None or (finding.range and finding.range.start.line in lines):
                    findings.append(finding)
        return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))

    def _evidence(
        self, result: Result, unit: Unit, paths: Collection[str], findings: list[Finding], is_outdated: bool
    ) -> Evidence:
        reason = "The unit changed after the scan." if is_outdated else result.why_unchecked(paths)
        if reason and result.fix and not is_outdated:
            reason += f" {result.fix}"
        version = result.scan.version[:200] or UNKNOWN_VERSION
        suppressed = 0
        if self._lines(unit) is None:  # they are counted by file, so a function has no figure
            suppressed = sum(result.scan.suppressed.get(path, 0) for path in paths)
        return Evidence(
            available=not reason,
            unavailable_reason=reason,
            findings=findings,
            provenance=provenance_of(result.id, version, unit, result.scanned_at),
            suppressed_findings=suppressed or None,
        )

    def facts(self, unit: Unit, evidence: list[Evidence]) -> list[Fact]:
        facts = list(sensor_facts(unit, self._kind, evidence, self._state.triage.dismisses))
        facts += boundary_facts(unit, self.boundaries_in(unit))
        for result in self.results:
            if result.scan.coverage:
                facts += self._coverage_facts(result, unit)
        return facts

    def _coverage_facts(self, result: Result, unit: Unit) -> list[Fact]:
        lines = self._lines(unit)
        run = []
        not_run = []
        is_outdated = False
        for path in self.scans.paths_of(unit):
            if coverage := result.scan.coverage.get(path):
                run += coverage.run
                not_run += coverage.not_run
                is_outdated = is_outdated or coverage.outdated
        if lines is not None:
            run = [line for line in run if line in lines]
            not_run = [line for line in not_run if line in lines]
        return list(coverage_facts(unit, len(run), not_run, is_outdated))
