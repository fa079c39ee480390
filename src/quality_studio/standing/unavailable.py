"""The sensors that could not check a unit when its statement was made."""

import os
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from quality_studio.formats.record import Unreadable
from quality_studio.formats.statement import Statement
from quality_studio.repo.stat_cache import StatCache
from quality_studio.standing.survey import Survey

_KNOWN: WeakKeyDictionary[Survey, dict[str, dict[str, str]]] = WeakKeyDictionary()


def unavailable_in(statement: Statement) -> dict[str, str]:
    """The reason, by sensor."""
    return {
        item.provenance.sensor_id: item.unavailable_reason or "no reason was recorded"
        for item in statement.deterministic_evidence or ()
        if not item.available
    }


def unavailable_sensors(survey: Survey) -> dict[str, dict[str, str]]:
    """The same for every sidecar, by its file. Only those that changed since the last look are read."""

    def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[dict[str, str]]:
        for file, _ in files:
            try:
                yield unavailable_in(survey.sidecars.read(file))
            except Unreadable:
                yield {}

    if survey not in _KNOWN:
        cache = StatCache[dict[str, str]](survey.repository, "unavailable-sensors", dict[str, str])
        _KNOWN[survey] = cache.look_up((file for file, _ in survey.index.heads.values()), learn)
    return _KNOWN[survey]
