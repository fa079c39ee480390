"""Runs sensors side by side. Whatever goes wrong with one makes it unavailable, and the others go on."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from quality_studio.formats.record import Record, timestamp
from quality_studio.sensors.contract import Context, Scan, Sensor
from quality_studio.sensors.scans import name_first
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line, printable
from quality_studio.system.tools import Unavailable

_NO_SCAN = Scan(version="unknown", covered=frozenset())
_REASON_LENGTH = 1000


class Result(Record, frozen=True):
    """What one sensor should have checked, and what came of it."""

    id: str
    targets: frozenset[str]
    scan: Scan = _NO_SCAN
    failure: str | None = None  # why nothing was checked
    fix: str | None = None  # what the user can do about the failure
    scanned_at: str = ""

    def why_not(self, path: str) -> str:
        """Returns the reason why the scan did not cover this target."""
        return self.scan.gaps.get(path, "the tool passed over it")

    def why_unchecked(self, paths: Iterable[str]) -> str | None:
        """Returns a sentence about the targets among `paths` that were not checked, or None if all were."""
        missed = sorted(path for path in paths if path in self.targets and path not in self.scan.covered)
        if not missed:
            return None
        if self.failure:
            return self.failure
        return one_line(f"{printable(name_first(missed))} not checked: {self.why_not(missed[0])}", _REASON_LENGTH)

    @property
    def unavailable(self) -> str | None:
        """The reason why some target was not checked, or None if all were."""
        return self.why_unchecked(self.targets)


def _every_path(path: str) -> bool:
    return True


def check_sensor(context: Context, sensor: Sensor, wanted: Callable[[str], bool] = _every_path) -> Result:
    """Finds the sensor's targets and checks that it can run, without scanning. `wanted` narrows the targets."""
    try:
        targets = frozenset(filter(wanted, sensor.targets(context)))
    except Exception as error:
        # Its targets are unknown, so any file may be one.
        targets = frozenset(filter(wanted, context.tree.listed))
        return _with_failure(context, Result(sensor.id, targets, scanned_at=timestamp()), error)

    result = Result(sensor.id, targets, scanned_at=timestamp())
    if targets:
        try:
            sensor.check(context, sorted(targets))
        except Exception as error:
            return _with_failure(context, result, error)
    return result


def run_sensors(
    context: Context, sensors: Iterable[Sensor], wanted: Callable[[str], bool] = _every_path
) -> list[Result]:
    """Returns one result per sensor, in order. `wanted` narrows the targets. Call it outside an event loop."""
    sensors = list(sensors)
    results = [check_sensor(context, sensor, wanted) for sensor in sensors]
    if not any(_needs_scan(result) for result in results):
        return results
    return asyncio.run(_scan_all(context, sensors, results))


def _needs_scan(result: Result) -> bool:
    return bool(result.targets) and not result.failure


async def _scan_all(context: Context, sensors: list[Sensor], results: list[Result]) -> list[Result]:
    scans = [_scan(context, sensor, result) for sensor, result in zip(sensors, results, strict=True)]
    return await asyncio.gather(*scans)


async def _scan(context: Context, sensor: Sensor, result: Result) -> Result:
    if not _needs_scan(result):
        return result
    with tempfile.TemporaryDirectory(prefix="quality-", ignore_cleanup_errors=True) as scratch:
        try:
            scan = await sensor.scan(context, sorted(result.targets), Path(scratch))
        except Exception as error:
            return _with_failure(context, result, error, scratch)
    gaps = {path: _storable(context, reason, scratch) for path, reason in scan.gaps.items()}
    return replace(result, targets=result.targets - scan.not_applicable, scan=replace(scan, gaps=gaps))


def _with_failure(context: Context, result: Result, error: Exception, scratch: str = "") -> Result:
    if not isinstance(error, Unavailable):
        error = Unavailable(f"{result.id} broke down: {error!r}")
    return replace(result, failure=_storable(context, error.reason, scratch), fix=error.fix)


def _storable(context: Context, text: str, scratch: str) -> str:
    """Removes secrets and absolute paths from a reason, since it is stored in sidecars."""
    short_names = {scratch: "<scratch>", context.repository.prefix: "", str(context.root): ".", str(Path.home()): "~"}
    for folder, short_name in short_names.items():
        if len(folder) > 1:  # neither empty nor "/"
            text = text.replace(folder, short_name)
    return one_line(printable(mask(text)), _REASON_LENGTH)
