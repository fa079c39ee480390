"""Remembers which fresh units a sensor has nothing new to say about, so that a review need not scan them again."""

import os
from pathlib import Path

from quality_studio.formats.layout import Unit
from quality_studio.formats.words import Kind
from quality_studio.sensors.contract import Context, Sensor
from quality_studio.sensors.runner import Result
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.signatures import ABSENT, signature_of

NO_EVIDENCE = ""
_QUICKER_THAN_THE_CACHE = 100  # sidecars


class EvidenceCache:
    """The key of the evidence that each unit should have from one sensor. It is emptied when the setup changes."""

    def __init__(self, context: Context, kind: Kind, sensor: Sensor, checked: Result) -> None:
        """`checked` is what `check_sensor` says of the whole repository."""
        files = []
        if checked.on_disk and not checked.failure:
            files = sorted(set(sensor.setup(context, checked.on_disk)))
        setup = [context.settings, context.trusted, checked.failure, files, [_signature(file) for file in files]]
        self._file = CacheFile[str](context.repository, f"evidence-{kind}-{sensor.id}", str, ascii(setup))
        self._keys = self._file.load()
        self._has_changed = False

    def holds(self, unit: Unit, key: str) -> bool:
        return self._keys.get(unit.label) == key

    def remember(self, unit: Unit, key: str) -> None:
        if not self.holds(unit, key):
            self._keys[unit.label] = key
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            self._file.save(self._keys)


def _signature(file: Path) -> int:
    try:
        return signature_of(os.stat(file))
    except (OSError, ValueError):
        return ABSENT


def stored_keys(state: WorkingState, summaries: dict[Unit, ReviewSummary]) -> dict[Unit, dict[str, str]]:
    """Returns the key of each sensor's evidence in these reviews."""

    def read(file: str) -> dict[str, str]:
        keys = {}
        for review in state.sidecars.unmasked_reviews(file):
            for evidence in review.deterministic_evidence or ():
                keys[evidence.provenance.sensor_id] = evidence.key
        return keys

    files = {unit: summary.file for unit, summary in summaries.items()}
    cached = state.tree.derive("evidence-keys", dict[str, str], files.values(), read, few=_QUICKER_THAN_THE_CACHE)
    keys_by_unit = {}
    for unit, file in files.items():
        if file not in cached:
            cached[file] = read(file)
        keys_by_unit[unit] = cached[file]
    return keys_by_unit
