"""What the sensors of one run established, unit by unit."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from quality_studio.formats.boundary import Boundary
from quality_studio.formats.evidence import Evidence, Provenance
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit, folder_of
from quality_studio.formats.review import SubjectInput
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.facts import Fact, boundary_facts, coverage_facts, sensor_facts
from quality_studio.sensors import registry
from quality_studio.sensors.runner import Result, check_sensor, run_sensors
from quality_studio.state.boundaries import boundaries_of
from quality_studio.state.sensors import context_of, findings_of
from quality_studio.state.working import WorkingState
from quality_studio.system.sensor_settings import SensorSettings


class SensorResults:
    """Without `online`, the sensors that use the network are not run: they wait for the user's consent."""

    def __init__(
        self, state: WorkingState, settings: SensorSettings, kind: Kind, units: Collection[Unit], online: bool
    ) -> None:
        self._state = state
        self._kind = kind
        wanted = {path for unit in units for path in self._paths(unit)}
        context, sensors = context_of(state, settings), registry.enabled(settings, [kind]) if wanted else []
        checked = [
            check_sensor(context, sensor, wanted.__contains__)
            for sensor in sensors
            if sensor.uses_network and not online
        ]
        now = [sensor for sensor in sensors if online or not sensor.uses_network]
        results = run_sensors(context, now, wanted.__contains__) + [result for result in checked if result.failure]
        self.results = [result for result in results if result.targets]
        self.waiting = [result for result in checked if result.targets and not result.failure]
        self._findings: dict[str, dict[str, list[Finding]]] = {}
        for result in self.results:
            by_path = self._findings[result.id] = {}
            for finding in findings_of(state, result, kind):
                by_path.setdefault(finding.locations[0].path, []).append(finding)

    @property
    def notes(self) -> Iterator[str]:
        effect = " It caps the security grade of what it applies to at 59." * (self._kind == "security")
        for result in self.results:
            if reason := result.unavailable:
                yield f"The sensor {result.id} is unavailable: {reason}{effect} {result.fix or ''}".rstrip()
        if self.waiting:
            names = ", ".join(result.id for result in self.waiting)
            yield f"{names} will send dependency names to an advisory service. A new advisory costs a review."

    @cached_property
    def boundaries(self) -> list[Boundary]:
        return boundaries_of(self._state) if self._kind == "security" else []

    @cached_property
    def _boundaries_by_path(self) -> dict[str, list[Boundary]]:
        found: dict[str, list[Boundary]] = {}
        for boundary in self.boundaries:
            found.setdefault(boundary.path, []).append(boundary)
        return found

    @cached_property
    def _by_module(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._state.tree.listed:
            found.setdefault(self._state.hierarchy.module_of(folder_of(path)), []).append(path)
        return found

    def _paths(self, unit: Unit) -> Collection[str]:
        """Modules and the project also answer for the files that are no units, such as lock files."""
        if unit.level == "project":
            return [*self._state.tree.listed, "."]
        if unit.level == "module":
            return self._by_module.get(unit.path, [])
        return self._state.hierarchy.files_of(unit) if unit in self._state.hierarchy else [unit.path]

    def _lines(self, unit: Unit) -> range | None:
        function = self._state.hierarchy.functions(unit.path).get(unit.symbol) if unit.symbol else None
        return range(function.line, function.end_line + 1) if function else None

    def waits_for(self, unit: Unit) -> bool:
        return any(not result.targets.isdisjoint(self._paths(unit)) for result in self.waiting)

    def boundaries_in(self, unit: Unit) -> list[Boundary]:
        if not self.boundaries:
            return []
        lines = self._lines(unit)
        found = (item for path in self._paths(unit) for item in self._boundaries_by_path.get(path, ()))
        return [item for item in found if lines is None or item.line in lines]

    def evidence(self, unit: Unit, inputs: list[SubjectInput] | None = None) -> list[Evidence]:
        """`inputs` are what the statement will cover, if that may differ from what was scanned."""
        if not self.results:
            return []
        hierarchy, paths = self._state.hierarchy, self._paths(unit)
        outdated = inputs is not None and (unit not in hierarchy or hierarchy.inputs(unit) != inputs)
        return [item for result in self.results if (item := self._evidence(result, unit, paths, outdated))]

    def _evidence(self, result: Result, unit: Unit, paths: Collection[str], outdated: bool) -> Evidence | None:
        lines, by_path = self._lines(unit), self._findings[result.id]
        findings = [
            finding
            for path in paths
            for finding in by_path.get(path, ())
            if lines is None or (finding.range and finding.range.start.line in lines)
        ]
        if not findings and result.targets.isdisjoint(paths):
            return None
        findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        reason = "The unit changed after the scan." if outdated else result.why_unchecked(paths)
        version = result.scan.version[:200] or "unknown"
        scope: Literal["repository", "path"] = "repository" if unit.level == "project" else "path"
        return Evidence(
            not reason,
            reason,
            findings,
            Provenance(result.id, version, scope, unit.path, result.scanned_at, {result.id: version}),
            None if lines else sum(result.scan.suppressed.get(path, 0) for path in paths) or None,
        )

    def facts(self, unit: Unit, evidence: list[Evidence]) -> list[Fact]:
        lines = self._lines(unit)
        facts = [*sensor_facts(unit, self._kind, evidence, self._state.triage.dismisses)]
        facts += boundary_facts(unit, self.boundaries_in(unit))
        for result in self.results:
            files = (
                [found for path in self._paths(unit) if (found := result.scan.coverage.get(path))]
                if result.scan.coverage
                else []
            )
            run = [line for file in files for line in file.run if lines is None or line in lines]
            not_run = [line for file in files for line in file.not_run if lines is None or line in lines]
            facts += coverage_facts(unit, len(run), not_run, any(file.outdated for file in files))
        return facts
