"""Decides which sensor scans which unit in a run, and runs the sensors."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from quality_studio.formats.evidence import Evidence
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.layout import Unit, folder_of
from quality_studio.formats.review_updates import as_stored
from quality_studio.formats.words import Kind
from quality_studio.runs.evidence_cache import NO_EVIDENCE, EvidenceCache, stored_keys
from quality_studio.sensors import registry
from quality_studio.sensors.contract import Context, Sensor
from quality_studio.sensors.runner import Result, check_sensor, scan_checked
from quality_studio.state.sensors import context_of
from quality_studio.state.working import WorkingState
from quality_studio.system.sensor_settings import SensorSettings


@dataclass(frozen=True, kw_only=True)
class UnitGap:
    """The files of a unit that a sensor did not check."""

    paths: set[str]
    is_lasting: bool  # the tool saw them and left them out
    failure: str | None  # why the sensor checked nothing at all


class SensorScans:
    def __init__(
        self,
        state: WorkingState,
        settings: SensorSettings,
        kind: Kind,
        units: Collection[Unit],
        fresh: Collection[Unit],
        *,
        online: bool,
    ) -> None:
        """Scans `units`, and those `fresh` ones about which a sensor may have something new to say.

        Without `online`, the sensors that use the network wait for the user's consent.
        """
        self._state = state
        self._kind = kind
        self._fresh = set(fresh)
        self._due: dict[str, set[Unit]] = {}  # the fresh units that each sensor scans
        self._caches: dict[str, EvidenceCache] = {}
        self._cannot_start: set[str] = set()
        self.applying: set[str] = set()  # the enabled sensors that have targets in the repository
        self.results: dict[str, Result] = {}
        self.waiting: list[Result] = []
        sensors = registry.enabled(settings, [kind])
        self.enabled = {sensor.id for sensor in sensors}
        if units or fresh:
            self._scan(context_of(state, settings), sensors, self._paths_of_all(units), online)

    def _scan(self, context: Context, sensors: list[Sensor], paths: set[str], online: bool) -> None:
        to_run = []
        checks = []
        for sensor in sensors:
            wanted: Callable[[str], bool] = paths.__contains__
            if not KIND_SPECS[self._kind].graded_by_sensors:  # a verdict is never taken from a cache
                wanted = (paths | self._paths_of_all(self._find_due(context, sensor))).__contains__
            checked = check_sensor(context, sensor, wanted)
            if checked.applies:
                self.applying.add(sensor.id)
            if checked.failure:
                self._cannot_start.add(sensor.id)
            if sensor.uses_network and not online and checked.on_disk and not checked.failure:
                self.waiting.append(checked)
            elif checked.targets:
                to_run.append(sensor)
                checks.append(checked)
        self.results = {result.id: result for result in scan_checked(context, to_run, checks) if result.targets}

    def _find_due(self, context: Context, sensor: Sensor) -> set[Unit]:
        checked = check_sensor(context, sensor)
        if not checked.targets:
            return set()
        cache = EvidenceCache(context, self._kind, sensor, checked)
        due = set()
        for unit, keys in self.stored_keys.items():
            if not cache.holds(unit, keys.get(sensor.id, NO_EVIDENCE)):
                due.add(unit)
        self._caches[sensor.id] = cache
        self._due[sensor.id] = due
        return due

    @cached_property
    def stored_keys(self) -> dict[Unit, dict[str, str]]:
        """The key of each sensor's evidence in the review of each fresh unit."""
        summaries = self._state.reviews.summaries
        return stored_keys(self._state, {unit: summaries[unit, self._kind] for unit in self._fresh})

    def scanning(self, unit: Unit) -> set[str]:
        """Returns the sensors whose results speak for the unit in this run."""
        if unit in self._fresh:
            return {sensor_id for sensor_id, due in self._due.items() if unit in due}
        return self.applying - {result.id for result in self.waiting}

    def waits_for(self, unit: Unit) -> bool:
        """Whether a sensor that applies to the unit has not run yet."""
        return any(not result.targets.isdisjoint(self.paths_of(unit)) for result in self.waiting)

    def gap(self, sensor_id: str, unit: Unit) -> UnitGap:
        result = self.results.get(sensor_id)
        if result is None:
            return UnitGap(paths=set(), is_lasting=True, failure=None)
        paths = {path for path in self.paths_of(unit) if path in result.targets and path not in result.scan.covered}
        return UnitGap(paths=paths, is_lasting=paths <= result.scan.lasting_gaps, failure=result.failure)

    # What the next run can leave out

    def remember_evidence(self, unit: Unit, evidence: Iterable[Evidence]) -> None:
        """Notes the evidence that the unit's review has after this run."""
        keys = {}
        available = []
        for one in evidence:
            keys[one.provenance.sensor_id] = as_stored(one, self._kind).key
            if one.available:
                available.append(one.provenance.sensor_id)
        self.remember(unit, keys, available)

    def remember(self, unit: Unit, keys: dict[str, str], available: Collection[str]) -> None:
        """A gap that may close by itself, as after a failed build or a timeout, is left for the next run to try."""
        for sensor_id in self.scanning(unit).intersection(self._caches):
            if sensor_id in available or sensor_id in self._cannot_start or self.gap(sensor_id, unit).is_lasting:
                self._caches[sensor_id].remember(unit, keys.get(sensor_id, NO_EVIDENCE))

    def save(self) -> None:
        for cache in self._caches.values():
            cache.save()

    # The files of a unit

    @cached_property
    def _files_by_module(self) -> dict[str, list[str]]:
        by_module: dict[str, list[str]] = {}
        for path in [*self._state.tree.listed, *self._state.tree.not_checked_out]:
            by_module.setdefault(self._state.hierarchy.module_of(folder_of(path)), []).append(path)
        return by_module

    def paths_of(self, unit: Unit) -> Collection[str]:
        """Modules and the project also answer for the files that are no units, such as lock files."""
        if unit.level == "project":
            return [*self._state.tree.listed, *self._state.tree.not_checked_out, "."]
        if unit.level == "module":
            return self._files_by_module.get(unit.path, [])
        return self._state.hierarchy.files_of(unit)

    def _paths_of_all(self, units: Iterable[Unit]) -> set[str]:
        paths: set[str] = set()
        for unit in units:
            paths.update(self.paths_of(unit))
        return paths
